// A search for the terminator keeps the count from being vectorised.
#include <string.h>

size_t src(const char *s) {
    size_t count = 0;
    for (; *s; s++)
        count += *s == ' ';
    return count;
}

size_t tgt(const char *s) {
    size_t count = 0, length = strlen(s);
    for (size_t i = 0; i < length; i++)
        count += s[i] == ' ';
    return count;
}
