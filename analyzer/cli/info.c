#include "cli/info.h"

#include "base/exit_codes.h"
#include "base/messages.h"
#include "render/json.h"
#include "store/embedded_files.h"
#include "version.h"

int print_shim_path(void)
{
    const char *error = NULL;
    const char *shim = find_shim(&error);
    if (!shim) {
        complain(error);
        return STATUS_BAD_INPUT;
    }
    puts(shim);
    return finish_output(0);
}

int print_schema(void)
{
    fputs(REPORT_SCHEMA, stdout);
    return finish_output(0);
}

int print_notices(void)
{
    fwrite(EMBEDDED_LICENCE.start, 1, EMBEDDED_LICENCE.size, stdout);
    putchar('\n');
    fwrite(EMBEDDED_NOTICES.start, 1, EMBEDDED_NOTICES.size, stdout);
    return finish_output(0);
}

int print_version(void)
{
    puts("cudawhy " CUDAWHY_VERSION);
    return finish_output(0);
}
