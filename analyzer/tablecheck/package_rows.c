#include "tablecheck/package_rows.h"

#include "base/arena.h"
#include "base/text.h"
#include "nvidia/frameworks.h"
#include "nvidia/package_names.h"
#include "tablecheck/rows.h"

static const char TABLE_PATH[] = "analyzer/nvidia/packages.def";

static const struct common_package common_packages[] = {
#define COMMON_PACKAGE(...) {__VA_ARGS__},
#include "nvidia/packages.def"
};

static const struct named_package named_packages[] = {
#define NAMED_PACKAGE(...) {__VA_ARGS__},
#include "nvidia/packages.def"
};

static void check_common_package(const struct common_package *package)
{
    require(package->apt && package->dnf && package->conda, "it needs apt, dnf and conda");
    if (!require(contains(package->soname, ".so") && !contains(package->soname, "/"),
                 "it needs a soname, as in libz.so.1"))
        return;
    require_unique("soname", package->soname);
    require(!family_of(package->soname), "it belongs to a row of libraries.def; put it there");
}

static void check_named_package(const struct named_package *package)
{
    if (!require(patterns_in("name", package->name).count == 1, "it needs one name"))
        return;
    const char *example = example_of(package->name);
    require_unique("package name", package->name);
    require(is_lower_case(example), "its name must be in lower case");
    require(equal(named_package_for(example)->name, package->name),
            "it is matched first by an earlier row");
    require(!framework_of_package(example), "it belongs to a row of frameworks.def; put it there");
    require(!package->selects_cuda || package->is_cuda, "selects_cuda needs is_cuda");
}

void check_packages(void)
{
    for (size_t i = 0; i < COUNT_OF(common_packages); i++) {
        begin_row(TABLE_PATH, common_packages[i].soname);
        check_common_package(&common_packages[i]);
    }
    for (size_t i = 0; i < COUNT_OF(named_packages); i++) {
        begin_row(TABLE_PATH, named_packages[i].name);
        check_named_package(&named_packages[i]);
    }
}
