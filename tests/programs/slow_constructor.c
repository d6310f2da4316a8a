/* A library whose constructor stays in the program for as long as the program wants. */
void while_loading(void);

__attribute__((constructor)) static void call_the_program(void)
{
    while_loading();
}
