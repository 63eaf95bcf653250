/* What scanner.c fills. compiled.py holds the same layout, and checks its size. */
#include <stdint.h>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED
#endif

#define MOST_ROWS 65536
#define MOST_TEXTS 16384
#define TEXT_SLOTS 32768
#define TEXT_BYTES 2097152
#define LONGEST_EVENT 400000

/* Distinct JSON values. `json` holds each once, with a comma after it. */
typedef struct {
    int32_t count, size;
    int32_t starts[MOST_TEXTS + 2];
    int32_t slots[TEXT_SLOTS];
    unsigned char json[TEXT_BYTES];
} Texts;

/* Spans are the complete, begin and end events. Others are left to Python, which is told where they lie. */
typedef struct {
    int64_t spans, flows, samples, ties, others;
    int64_t span_start[MOST_ROWS], span_end[MOST_ROWS], span_link[MOST_ROWS], span_offset[MOST_ROWS];
    int64_t flow_time[MOST_ROWS], flow_key[MOST_ROWS], flow_offset[MOST_ROWS];
    int64_t other_start[MOST_ROWS], other_end[MOST_ROWS];
    int64_t tie_span[MOST_ROWS], tie_start[MOST_ROWS], tie_end[MOST_ROWS]; /* durations for Python to round */
    int64_t sample_time[MOST_ROWS];
    int64_t sample_start[MOST_ROWS], sample_end[MOST_ROWS]; /* of a value that Python must read; else start is -1 */
    double sample_value[MOST_ROWS];
    int32_t span_kind[MOST_ROWS], span_name[MOST_ROWS], span_type[MOST_ROWS], flow_kind[MOST_ROWS];
    int32_t sample_series[MOST_ROWS];
    Texts kinds, names, task_types, series;
} Columns;

EXPORTED int64_t size_of_columns(void);
EXPORTED void reset_columns(Columns *out);

/* Reads events from `start`, which lies between two, and returns where it stopped. `text[length]` must be NUL. */
EXPORTED int64_t scan_events(const char *text, int64_t length, int64_t start, Columns *out);
