/* Feeds the scanner mutations of a file: fuzz_scanner FILE SEED ROUNDS. Build it with the sanitisers. */
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "scanner.h"

#define LONGEST 4096

static const char *PIECES[] = {
    "\"", "\\", "\\u", "\\ud83d", "{", "}", "[", "]", ",", ":", ".", "-", "e", "0", "null", "true", " ", "\xe4\xb8",
    "\xf0\x9f\x98\x80", "9999999999999999999999", "\"acc_id\":", "\"args\":{", "\"ph\":\"C\",", "[[[[[[[[[[[[[[[[[[[[",
};
static uint64_t state;

static size_t below(size_t limit) {
    state = state * UINT64_C(6364136223846793005) + 1442695040888963407u;
    return (size_t)(state >> 33) % limit;
}

static size_t mutate(char *text, size_t length) {
    size_t at = below(length), rest = length - at;
    const char *piece = PIECES[below(sizeof PIECES / sizeof *PIECES)];
    size_t size = strlen(piece), cut = below(rest < 12 ? rest : 12);
    if (below(4) == 0) return text[at] = (char)below(256), length;
    if (below(2)) size = 0;
    memmove(text + at + size, text + at + cut, rest - cut);
    memcpy(text + at, piece, size);
    return length + size - cut;
}

static void check(const Columns *out, int64_t length) {
    for (int64_t n = 0; n < out->spans; n++) {
        assert(out->span_kind[n] >= 0 && out->span_kind[n] < out->kinds.count);
        assert(out->span_name[n] >= 0 && out->span_name[n] < out->names.count);
        assert(out->span_start[n] >= 0 && out->span_end[n] >= out->span_start[n] && out->span_offset[n] < length);
    }
    for (int64_t n = 0; n < out->samples; n++)
        assert(out->sample_series[n] < out->series.count && out->sample_end[n] <= length);
    for (int64_t n = 0; n < out->others; n++) assert(out->other_start[n] < out->other_end[n] && out->other_end[n] <= length);
}

int main(int count, char **arguments) {
    static char sample[1 << 20], work[2 * LONGEST];
    FILE *file = count == 4 ? fopen(arguments[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = fread(sample, 1, sizeof sample, file);
    fclose(file);
    state = strtoull(arguments[2], NULL, 10);
    Columns *out = calloc(1, sizeof *out);
    long long events = 0;
    for (long round = atol(arguments[3]); round > 0; round--) {
        size_t from = below(size), length = 1 + below(size - from < LONGEST ? size - from : LONGEST);
        memcpy(work, sample + from, length);
        for (size_t edits = below(12); edits > 0; edits--) length = mutate(work, length);
        /* A buffer of the exact size, so that the sanitiser sees any read past its end. */
        char *text = malloc(length + 1);
        memcpy(text, work, length);
        text[length] = 0;
        /* Seldom, so that the columns and the tables of texts also run full. */
        if (below(20000) == 0) events += out->spans + out->flows + out->samples, check(out, 2 * LONGEST), reset_columns(out);
        for (int64_t at = 0; at <= (int64_t)length; at++) {
            int64_t stop = scan_events(text, (int64_t)length, at, out);
            assert(stop >= at && stop <= (int64_t)length);
            for (at = stop; at + 1 < (int64_t)length && text[at + 1] != '{';) at++;
        }
        free(text);
    }
    check(out, 2 * LONGEST);
    printf("%lld\n", events + out->spans + out->flows + out->samples);
    free(out);
    return 0;
}
