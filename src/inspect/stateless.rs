//! Which imports keep no state from one call to the next.

/// They read and write only their arguments, `errno` and constant tables, or they never return.
const PURE: &str = "memcpy memmove memset memcmp bcmp memchr memrchr memmem mempcpy rawmemchr \
    strlen strnlen strcmp strncmp strchr strrchr strchrnul strstr strspn strcspn strpbrk strcpy \
    strncpy stpcpy strcat strncat strcasecmp strncasecmp strtol strtoul strtoll strtoull strtod \
    strtof atoi atol abs labs llabs tolower toupper __memcpy_chk __memmove_chk __memset_chk \
    __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc __errno_location \
    abort __assert_fail __stack_chk_fail _Unwind_Resume";

/// Each also has forms that end in `f` and `l`.
const MATHS: &str = "sin cos tan asin acos atan atan2 sincos sinh cosh tanh asinh acosh atanh \
    exp exp2 exp10 expm1 log log2 log10 log1p pow sqrt cbrt hypot erf erfc tgamma floor ceil trunc \
    round roundeven rint nearbyint lround llround lrint llrint fmod remainder fma fmin fmax fdim \
    fabs copysign frexp ldexp scalbn modf nextafter";

pub(crate) fn is_pure(import: &str) -> bool {
    let is_maths = |name| MATHS.split(' ').any(|known| known == name);
    PURE.split(' ').any(|known| known == import)
        || is_maths(import)
        || import.strip_suffix(['f', 'l']).is_some_and(is_maths)
        // The vector forms of those, and the C++ library's ways of throwing.
        || import.starts_with("_ZGV")
        || (import.starts_with("_ZSt") && import.contains("__throw_"))
}
