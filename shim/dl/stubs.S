/* The exported dl* functions. glibc takes RUNPATH, $ORIGIN and the RTLD_NEXT scope from the return
 * address, so these must jump to the next definition and not call it. */
#include "arch/macros.inc"

	HOOK dlopen, before_dlopen
	HOOK dlmopen, before_dlmopen
	HOOK dlsym, before_dlsym
	HOOK dlvsym, before_dlvsym
	HOOK dlclose, before_dlclose
	HOOK dlinfo, before_dlinfo
