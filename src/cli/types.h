/* How element types relate to each other. */
#pragma once
#include "io/element.h"

/* As numpy.promote_types. */
mk_dtype cli_promote(mk_dtype first, mk_dtype second);

static inline bool cli_is_product_type(mk_dtype dtype) {
    return mki_real_dtype(dtype) == MK_F32 || mki_real_dtype(dtype) == MK_F64;
}
