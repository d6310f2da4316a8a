/* A test double of libcudnn_ops, which needs the graph library of its own release. */
#ifndef PACKED_VERSION
#define PACKED_VERSION 0x090100
#endif

extern const unsigned cudnn_graph_version;
int PRIVATE_FUNCTION(void);

const unsigned cudnn_ops_infer_version = PACKED_VERSION;

int cudnnCreateTensorDescriptor(void *descriptor)
{
    (void)descriptor;
    return cudnn_graph_version == PACKED_VERSION ? PRIVATE_FUNCTION() : 1002;
}
