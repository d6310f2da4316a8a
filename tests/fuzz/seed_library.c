/* The source of the ELF fuzzer's seeds. It has a sample of everything that the analyzer reads from
 * a library. */
#include <unistd.h>

#ifndef OLD_AND_STUB
const unsigned cudnn_adv_version = 0x090a02;
#endif

const char banners[] = "9 * 10000 + 10 * 100 + 2\0"
                       "8 * 1000 + 9 * 100 + 7\0"
                       "Version 570.86. Copyright\0"
                       "NCCL version 2.27.3+cuda12.9\0"
                       "Cuda compilation tools, release 12.8, V12.8.93\0"
                       "libcublasLt.so.12";

__attribute__((section(".note.cuda.fwd_compatibility"))) const char note[] =
    "{\"CUDA version\":\"12.8\"}";
__attribute__((section(".nv_fatbin"))) const char code[] = "Cuda compilation tools, release 12, V";
__attribute__((section(".interp"))) const char interpreter[] = "/lib/ld.so";

/* Long enough to lie at one of the addresses that the fuzzer asks about. */
int cudnnCreate(void)
{
    return getpid() + getpid() + getpid() + getpid() + getpid() + getpid();
}
