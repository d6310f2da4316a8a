/* Reaches watched functions by linking: from a constructor, by a call, and by a data pointer. */
int cudnnCreate(int status);
int cudnnDestroy(int status);

int (*volatile destroy)(int) = cudnnDestroy;

__attribute__((constructor)) static void at_load(void)
{
    cudnnCreate(2001);
}

int main(void)
{
    return cudnnCreate(2002) + destroy(2003) != 4005;
}
