/* A library that calls one function of another library, named by IMPORTED. With PROGRAM, it is a
 * program that does so. */
#ifndef IMPORTED
#define IMPORTED answer
#endif

int IMPORTED(void);

int use(void)
{
    return IMPORTED() + 1;
}

#ifdef PROGRAM
int main(void)
{
    return use() == 0;
}
#endif
