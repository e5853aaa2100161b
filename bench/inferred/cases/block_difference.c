// A sum of absolute differences over an 8 by 8 block does not use psadbw.
#include <emmintrin.h>
#include <stdint.h>
#include <stdlib.h>

int src(const uint8_t *pix1, const uint8_t *pix2, int stride) {
    int sum = 0;
    for (int y = 0; y < 8; y++, pix1 += stride, pix2 += stride)
        for (int x = 0; x < 8; x++)
            sum += abs(pix1[x] - pix2[x]);
    return sum;
}

int tgt(const uint8_t *pix1, const uint8_t *pix2, int stride) {
    __m128i sum = _mm_setzero_si128();
    for (int y = 0; y < 8; y++, pix1 += stride, pix2 += stride) {
        __m128i a = _mm_loadl_epi64((const __m128i *)pix1);
        __m128i b = _mm_loadl_epi64((const __m128i *)pix2);
        sum = _mm_add_epi32(sum, _mm_sad_epu8(a, b));
    }
    return _mm_cvtsi128_si32(sum);
}
