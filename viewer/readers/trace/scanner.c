/* Reads the plain events of a Chrome trace straight into columns. compiled.py calls it.
 *
 * It understands only what is beyond doubt, and stops before the first event that is broken, cut or unusual.
 * The reader in Python takes over there, so the two always agree. It allocates nothing, keeps no state between
 * calls and needs no Python headers.
 */
#include <stdint.h>
#include <string.h>

#include "scanner.h"

#define NONE (-1)
#define DEEPEST 32
#define MOST_SAMPLES 16
#define MOST_PROBES 128
#define LONGEST_LIST 512
#define LATEST_US ((INT64_C(1) << 62) / 1000) /* as in times.py */
#define ID_MODULUS UINT64_C(0x6A09E667F3BCC909) /* as in columns.py */
#define EACH_BYTE(value) (UINT64_C(0x0101010101010101) * (value))
#define IS(token, literal) \
    ((token).end - (token).start == sizeof(literal) - 1 && !memcmp((token).start, literal, sizeof(literal) - 1))

typedef const unsigned char *At;

/* A JSON value as it is written. `start` is NULL for a field that is absent or null. */
typedef struct {
    At start, end;
} Token;

enum { PH, NAME, PID, TID, TS, DUR, CAT, ID, CONNECTION_ID, CORRELATION_ID, CORRELATION, TASK_TYPE, ARGS, FIELDS };

typedef struct {
    Token field[FIELDS];
    unsigned seen;
    int argument_count;
} Event;

/* The first few arguments, which for a counter are its samples. */
typedef struct {
    Token key[MOST_SAMPLES], value[MOST_SAMPLES];
} Arguments;

/* ---- JSON. Each function returns where its piece ends, or NULL. The NUL after the text ends every loop. ---- */

static inline int is_digit(unsigned char c) { return (unsigned)(c - '0') < 10; }

static inline int is_hex(unsigned char c) { return is_digit(c) || (unsigned)((c | 0x20) - 'a') < 6; }

static inline At past_space(At p) {
    while (*p <= ' ' && (*p == ' ' || *p == '\n' || *p == '\t' || *p == '\r')) p++;
    return p;
}

static At past_escape(At p) {
    if (p[1] != 'u') return p[1] && strchr("\"\\/bfnrt", p[1]) ? p + 2 : NULL;
    if (!is_hex(p[2]) || !is_hex(p[3]) || !is_hex(p[4]) || !is_hex(p[5])) return NULL;
    int is_surrogate = (p[2] | 0x20) == 'd' && p[3] >= '8';
    return is_surrogate ? NULL : p + 6;
}

/* The well-formed sequences of the Unicode Standard, table 3-7. */
static At past_character(At p) {
    int more = *p >= 0xF0 ? 3 : *p >= 0xE0 ? 2 : 1;
    unsigned char low = *p == 0xE0 ? 0xA0 : *p == 0xF0 ? 0x90 : 0x80;
    unsigned char high = *p == 0xED ? 0x9F : *p == 0xF4 ? 0x8F : 0xBF;
    if (*p < 0xC2 || *p > 0xF4 || p[1] < low || p[1] > high) return NULL;
    for (int n = 2; n <= more; n++)
        if ((p[n] & 0xC0) != 0x80) return NULL;
    return p + more + 1;
}

/* Skips plain ASCII eight bytes at a time. A borrow can flag a byte wrongly only after one that is special. */
static inline At past_plain(At p, At end) {
    for (; end - p >= 8; p += 8) {
        uint64_t word;
        memcpy(&word, p, 8);
        uint64_t quote = (word ^ EACH_BYTE('"')) - EACH_BYTE(1), slash = (word ^ EACH_BYTE('\\')) - EACH_BYTE(1);
        uint64_t special = (quote | slash | (word - EACH_BYTE(' ')) | word) & EACH_BYTE(0x80);
        if (!special) continue;
#if defined(__GNUC__) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
        return p + __builtin_ctzll(special) / 8;
#else
        break;
#endif
    }
    while (*p >= ' ' && *p < 0x80 && *p != '"' && *p != '\\') p++;
    return p;
}

static inline At past_string(At p, At end) {
    for (p++; p; p = *p == '\\' ? past_escape(p) : past_character(p)) {
        p = past_plain(p, end);
        if (*p == '"') return p + 1;
    }
    return NULL;
}

static inline At past_digits(At p) {
    if (!is_digit(*p)) return NULL;
    while (is_digit(*p)) p++;
    return p;
}

static inline At past_number(At p) {
    p += *p == '-';
    p = *p == '0' ? p + 1 : past_digits(p);
    if (p && *p == '.') p = past_digits(p + 1);
    if (p && (*p | 0x20) == 'e') p = past_digits(p + 1 + (p[1] == '+' || p[1] == '-'));
    return p;
}

static At past_word(At p, const char *word) {
    while (*word)
        if (*p++ != (unsigned char)*word++) return NULL;
    return p;
}

static At past_other_value(At p, At end, int depth);

static inline At past_value(At p, At end, int depth) {
    if (*p == '"') return past_string(p, end);
    return is_digit(*p) || *p == '-' ? past_number(p) : past_other_value(p, end, depth);
}

static At past_other_value(At p, At end, int depth) {
    if (*p != '{' && *p != '[') return past_word(p, *p == 't' ? "true" : *p == 'f' ? "false" : "null");
    if (depth > DEEPEST) return NULL;
    unsigned char closing = *p == '{' ? '}' : ']';
    p = past_space(p + 1);
    if (*p == closing) return p + 1;
    for (;; p = past_space(p + 1)) {
        if (closing == '}') {
            if (*p != '"' || !(p = past_string(p, end)) || *(p = past_space(p)) != ':') return NULL;
            p = past_space(p + 1);
        }
        if (!(p = past_value(p, end, depth + 1))) return NULL;
        if (*(p = past_space(p)) != ',') return *p == closing ? p + 1 : NULL;
    }
}

/* ---- Events ---- */

static inline int field_of_event(Token key) {
    switch (key.end - key.start) {
    case 2: return IS(key, "ph") ? PH : IS(key, "ts") ? TS : IS(key, "id") ? ID : NONE;
    case 3: return IS(key, "pid") ? PID : IS(key, "tid") ? TID : IS(key, "dur") ? DUR : IS(key, "cat") ? CAT : NONE;
    case 4: return IS(key, "name") ? NAME : IS(key, "args") ? ARGS : NONE;
    default: return NONE;
    }
}

static inline int field_of_arguments(Token key) {
    if (IS(key, "connection_id")) return CONNECTION_ID;
    if (IS(key, "correlation_id")) return CORRELATION_ID;
    return IS(key, "correlation") ? CORRELATION : IS(key, "Task Type") ? TASK_TYPE : NONE;
}

#define USUAL(literal, field) \
    if (!memcmp(*p, "\"" literal "\": ", sizeof(literal) + 3)) return *p += sizeof(literal) + 3, field

/* Passes a key that is spelled as the profilers do. The processor can guess these tests, and so run ahead. */
static inline int usual_field(At *p) {
    USUAL("pid", PID);
    USUAL("tid", TID);
    USUAL("name", NAME);
    USUAL("ts", TS);
    USUAL("ph", PH);
    USUAL("cat", CAT);
    USUAL("dur", DUR);
    USUAL("args", ARGS);
    return NONE;
}

/* Reads an event or its arguments. A repeated field, or a key with an escape, is left to Python. */
static At read_object(At p, At end, Event *event, Arguments *arguments, int is_arguments) {
    p = past_space(p + 1);
    if (*p == '}') return p + 1;
    for (;; p = past_space(p + 1)) {
        Token key = {0};
        int field = is_arguments || end - p < 8 ? NONE : usual_field(&p);
        if (field == NONE) {
            if (*p != '"') return NULL;
            key = (Token){p + 1, past_plain(p + 1, end)};
            if (*key.end != '"' || *(p = past_space(key.end + 1)) != ':') return NULL;
            field = is_arguments ? field_of_arguments(key) : field_of_event(key);
            p++;
        }
        At value = past_space(p);
        p = field == ARGS && *value == '{' ? read_object(value, end, event, arguments, 1) : past_value(value, end, 1);
        if (!p) return NULL;
        if (is_arguments && event->argument_count++ < MOST_SAMPLES) {
            arguments->key[event->argument_count - 1] = (Token){key.start - 1, key.end + 1};
            arguments->value[event->argument_count - 1] = (Token){value, p};
        }
        if (field != NONE) {
            if (event->seen & 1u << field) return NULL;
            event->seen |= 1u << field;
            if (*value != 'n') event->field[field] = (Token){value, p};
        }
        if (*(p = past_space(p)) != ',') return *p == '}' ? p + 1 : NULL;
    }
}

static inline int is_text(Token token) { return !token.start || *token.start == '"'; }

static inline Token unquoted(Token token) {
    return *token.start == '"' ? (Token){token.start + 1, token.end - 1} : token;
}

static inline int is_identifier(Token token) {
    if (is_text(token)) return 1;
    return token.end - token.start < 40 && past_digits(token.start + (*token.start == '-')) == token.end;
}

/* Up to `most` digits as a number, which the caller must keep within 63 bits. */
static inline At read_digits(At p, int most, int64_t *number) {
    int64_t value = 0;
    for (; most && is_digit(*p); most--) value = value * 10 + (*p++ - '0');
    *number = value;
    return p;
}

static const int64_t POWERS[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};

/* Microseconds to nanoseconds, with a half rounded up. */
static inline int read_time(Token token, int64_t *ns) {
    if (!token.start) return 0;
    token = unquoted(token);
    int64_t whole, fraction = 0;
    At dot = read_digits(token.start, 16, &whole), p = dot;
    if (dot == token.start || whole >= LATEST_US) return 0;
    if (*dot == '.') {
        if ((p = read_digits(dot + 1, 9, &fraction)) == dot + 1) return 0;
        int64_t scale = POWERS[p - dot - 1];
        if (scale != 1000) fraction = (fraction * 1000 + scale / 2) / scale;
    }
    *ns = whole * 1000 + fraction;
    return p == token.end;
}

enum { UNREAD, READ, TIED };

/* Python takes a duration through a double, so very near a half only Python knows which way it rounds. */
static inline int read_duration(Token token, int64_t *ns) {
    if (!token.start) return UNREAD;
    token = unquoted(token);
    int64_t whole, millionths = 0;
    At dot = read_digits(token.start, 9, &whole), p = dot;
    if (dot == token.start) return UNREAD;
    if (*dot == '.') {
        if ((p = read_digits(dot + 1, 6, &millionths)) == dot + 1) return UNREAD;
        millionths *= POWERS[6 - (p - dot - 1)];
        while (is_digit(*p)) p++;
    }
    int64_t rest = millionths % 1000;
    *ns = whole * 1000 + millionths / 1000 + (rest > 500);
    return p != token.end ? UNREAD : rest < 498 || rest > 501 ? READ : TIED;
}

/* Exact, since both the digits and the power of ten are exact doubles. */
static inline int read_value(Token token, double *value) {
    int64_t whole, fraction = 0, scale = 1;
    At digits = token.start + (*token.start == '-'), dot = read_digits(digits, 15, &whole), p = dot;
    if (*dot == '.') {
        int room = 15 - (int)(dot - digits);
        p = read_digits(dot + 1, room < 9 ? room : 9, &fraction);
        scale = POWERS[p - dot - 1];
    }
    *value = (double)(whole * scale + fraction) / (double)(digits > token.start ? -scale : scale);
    return p == token.end;
}

static inline uint64_t add_modulo(uint64_t a, uint64_t b) { return a + b >= ID_MODULUS ? a + b - ID_MODULUS : a + b; }

static inline int read_flow_key(Token token, int64_t *key) {
    if (!token.start) return 0;
    token = unquoted(token);
    At p = read_digits(token.start, 18, key);
    uint64_t rest = (uint64_t)*key;
    for (; is_digit(*p); p++) {
        uint64_t twice = add_modulo(rest, rest), four_times = add_modulo(twice, twice);
        rest = add_modulo(add_modulo(add_modulo(four_times, four_times), twice), (uint64_t)(*p - '0'));
    }
    *key = (int64_t)rest;
    return p == token.end && p > token.start && p - token.start < 40;
}

static inline int read_link(const Event *event, int64_t *link) {
    int field = event->field[CONNECTION_ID].start    ? CONNECTION_ID
                : event->field[CORRELATION_ID].start ? CORRELATION_ID
                                                     : CORRELATION;
    Token token = event->field[field];
    *link = NONE;
    if (!token.start) return 1;
    if (*token.start == '-') return is_identifier(token);
    At end = read_digits(token.start, 18, link);
    if (field == CORRELATION && *link == 0) *link = NONE;
    return end == token.end;
}

/* ---- Distinct texts ---- */

static inline uint32_t hash_of(At p, size_t length) {
    uint64_t hash = length, word = 0;
    At last = p + length;
    for (; last - p > 8; p += 8) {
        memcpy(&word, p, 8);
        hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
        hash ^= hash >> 32;
    }
    if (length >= 8) memcpy(&word, last - 8, 8);
    else
        while (p < last) word = word << 8 | *p++;
    return (uint32_t)((hash ^ word) * UINT64_C(0x9E3779B97F4A7C15) >> 40);
}

/* The text's number, counted in the order of first sight. NONE once there is no room. */
static inline int32_t code_of(Texts *texts, At text, size_t length) {
    uint32_t slot = hash_of(text, length);
    for (int probe = 0; probe < MOST_PROBES; probe++, slot++) {
        int32_t code = texts->slots[slot % TEXT_SLOTS] - 1;
        if (code == NONE) {
            if (texts->count == MOST_TEXTS || length + 1 > (size_t)(TEXT_BYTES - texts->size)) break;
            memcpy(texts->json + texts->size, text, length);
            texts->starts[texts->count] = texts->size;
            texts->size += (int32_t)length + 1;
            texts->json[texts->size - 1] = ',';
            texts->starts[++texts->count] = texts->size;
            return (texts->slots[slot % TEXT_SLOTS] = texts->count) - 1;
        }
        int32_t start = texts->starts[code];
        if ((size_t)(texts->starts[code + 1] - start) == length + 1 && !memcmp(texts->json + start, text, length))
            return code;
    }
    return NONE;
}

static inline int32_t code_of_text(Texts *texts, Token token) {
    return token.start ? code_of(texts, token.start, (size_t)(token.end - token.start)) : code_of(texts, (At)"\"\"", 2);
}

/* Numbers four values together, as a JSON list. */
static inline int32_t code_of_list(Texts *texts, const Token tokens[4]) {
    unsigned char list[LONGEST_LIST];
    size_t size = 0;
    for (int n = 0; n < 4; n++) {
        size_t length = tokens[n].start ? (size_t)(tokens[n].end - tokens[n].start) : 4;
        if (length + 2 > LONGEST_LIST - size) return NONE;
        list[size++] = n ? ',' : '[';
        memcpy(list + size, tokens[n].start ? tokens[n].start : (At)"null", length);
        size += length;
    }
    list[size++] = ']';
    return code_of(texts, list, size);
}

static inline int32_t code_of_kind(Texts *kinds, const Event *event) {
    const Token *field = event->field;
    return code_of_list(kinds, (Token[]){field[PH], field[CAT], field[PID], field[TID]});
}

/* ---- Columns. Each returns whether it took the event. ---- */

static inline int add_span(Columns *out, const Event *event, int is_whole, At text, int64_t offset) {
    int64_t row = out->spans, start, duration = 0;
    int outcome = is_whole ? read_duration(event->field[DUR], &duration) : READ;
    if (outcome == UNREAD || !read_time(event->field[TS], &start)) return 0;
    if (!read_link(event, &out->span_link[row]) || !is_text(event->field[TASK_TYPE])) return 0;
    Token type = event->field[TASK_TYPE];
    if ((out->span_kind[row] = code_of_kind(&out->kinds, event)) == NONE) return 0;
    if ((out->span_name[row] = code_of_text(&out->names, event->field[NAME])) == NONE) return 0;
    out->span_type[row] = type.start ? code_of_text(&out->task_types, type) : NONE;
    if (type.start && out->span_type[row] == NONE) return 0;
    out->span_start[row] = start;
    out->span_end[row] = start + duration;
    out->span_offset[row] = offset;
    if (outcome == TIED) {
        out->tie_span[out->ties] = row;
        out->tie_start[out->ties] = event->field[DUR].start - text;
        out->tie_end[out->ties++] = event->field[DUR].end - text;
    }
    return ++out->spans, 1;
}

static inline int add_flow(Columns *out, const Event *event, int64_t offset) {
    int64_t row = out->flows;
    if (!read_time(event->field[TS], &out->flow_time[row])) return 0;
    if (!read_flow_key(event->field[ID], &out->flow_key[row])) return 0;
    if ((out->flow_kind[row] = code_of_kind(&out->kinds, event)) == NONE) return 0;
    out->flow_offset[row] = offset;
    return ++out->flows, 1;
}

static inline int is_same(Token a, Token b) {
    return a.end - a.start == b.end - b.start && !memcmp(a.start, b.start, (size_t)(a.end - a.start));
}

/* A series is the list of the counter's name, its process, the sample's key and the accelerator's id. */
static inline int add_samples(Columns *out, const Event *event, const Arguments *arguments, At text) {
    int64_t row = out->samples, time;
    int count = event->argument_count;
    Token series[] = {event->field[NAME], event->field[PID], {0}, {0}};
    if (count > MOST_SAMPLES || !read_time(event->field[TS], &time)) return 0;
    for (int n = 0; n < count; n++) {
        Token value = arguments->value[n];
        for (int earlier = 0; earlier < n; earlier++)
            if (is_same(arguments->key[earlier], arguments->key[n])) return 0;
        if (IS(arguments->key[n], "\"acc_id\"") && !is_identifier(series[3] = value)) return 0;
        size_t length = (size_t)(value.end - value.start);
        int has_exponent = *value.start != '"' && (memchr(value.start, 'e', length) || memchr(value.start, 'E', length));
        if (*value.start == '{' || *value.start == '[' || has_exponent || length > 40) return 0;
    }
    for (int n = 0; n < count; n++) {
        Token value = arguments->value[n];
        if (value.start == series[3].start) continue;
        series[2] = arguments->key[n];
        if ((out->sample_series[row] = code_of_list(&out->series, series)) == NONE) return 0;
        out->sample_time[row] = time;
        out->sample_start[row] = read_value(value, &out->sample_value[row]) ? NONE : value.start - text;
        out->sample_end[row++] = value.end - text;
    }
    out->samples = row;
    return 1;
}

static inline int add_event(Columns *out, const Event *event, const Arguments *arguments, At text, Token whole) {
    const Token *field = event->field;
    int64_t offset = whole.start - text;
    if (!field[PH].start || *field[PH].start != '"' || field[PH].end - field[PH].start != 3) return 0;
    if (!is_text(field[NAME]) || !is_text(field[CAT]) || (field[ARGS].start && *field[ARGS].start != '{')) return 0;
    if (!is_identifier(field[PID]) || !is_identifier(field[TID]) || !is_identifier(field[ID])) return 0;
    unsigned char phase = field[PH].start[1];
    if (phase == 'X') return add_span(out, event, 1, text, offset);
    if (field[DUR].start && !read_duration(field[DUR], &(int64_t){0})) return 0;
    if (phase == 'B' || phase == 'E') return add_span(out, event, 0, text, offset);
    if (phase == 's' || phase == 'f') return add_flow(out, event, offset);
    if (phase == 'C') return add_samples(out, event, arguments, text);
    out->other_start[out->others] = offset;
    out->other_end[out->others++] = whole.end - text;
    return 1;
}

int64_t scan_events(const char *text, int64_t length, int64_t start, Columns *out) {
    At first = (At)text, end = first + length, p = first + start;
    for (;;) {
        while (*(p = past_space(p)) == ',') p++;
        Event event = {0};
        Arguments arguments;
        int has_room = out->spans + out->flows + out->samples + out->others < MOST_ROWS - MOST_SAMPLES;
        At next = has_room && *p == '{' ? read_object(p, end, &event, &arguments, 0) : NULL;
        if (!next || next - p > LONGEST_EVENT) return p - first;
        if (!add_event(out, &event, &arguments, first, (Token){p, next})) return p - first;
        p = next;
    }
}

void reset_columns(Columns *out) {
    Texts *all[] = {&out->kinds, &out->names, &out->task_types, &out->series};
    for (int n = 0; n < 4; n++) {
        memset(all[n]->slots, 0, sizeof all[n]->slots);
        all[n]->count = all[n]->size = 0;
    }
    out->spans = out->flows = out->samples = out->ties = out->others = 0;
}

int64_t size_of_columns(void) { return sizeof(Columns); }
