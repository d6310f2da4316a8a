/* A library whose constructor calls the program, which decides when it returns. */
void while_loading(void);

__attribute__((constructor)) static void call_the_program(void)
{
    while_loading();
}
