#include "dropin/dropin.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static mki_take read_setting(void) {
    const char *text = getenv("MATKILN_TAKE");
    if (!text || !*text || strcmp(text, "auto") == 0) return MKI_TAKE_AUTO;
    if (strcmp(text, "all") == 0) return MKI_TAKE_ALL;
    if (strcmp(text, "none") != 0)
        (void)fprintf(stderr, "matkiln: taking no %s calls: MATKILN_TAKE is '%s', not auto, all or none\n",
                      mki_replaced_library, text);
    return MKI_TAKE_NONE;
}

mki_take mki_take_setting(void) {
    static _Atomic mki_take setting;
    if (!setting) setting = read_setting();
    return setting;
}
