#include "input/decode.h"

#include <errno.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <strings.h>

#include "base/bitset.h"
#include "base/byte_mask.h"
#include "base/pipeline.h"
#include "base/unicode.h"
#include "input/mixed_encoding.h"

enum {
    BLOCK_SIZE = 1 << 17,
    WIDE_BLOCK_SIZE = 1 << 15, /* each byte may become a wchar_t */
    THREADS = 2,
    CHARACTER_BYTES_MAX = 4,
    DISTINCTIVE_RUN = 4,
    /* Detection stops once invalid bytes exceed twice the valid characters by this margin. */
    INVALID_BYTE_MARGIN = 1000
};

/* A two-thread pipeline that decodes blocks and writes the output in order. */
struct stream_decoder {
    const struct blob *from;
    struct blob *to;
    const char *name;
    uint64_t offset; /* of the next unread byte in `from` */
    struct buf in;
    void *state;
    /* Appends one block to `out`, and sets `*more` to false at the end of the input. */
    bool (*step)(struct stream_decoder *decoder, size_t worker, struct buf *out, bool *more,
                 struct error *error);
    /* Optional. Completes the block in `slot` after `step`, in parallel with other workers. */
    bool (*finish_step)(void *decoder, size_t worker, size_t slot, struct error *error);
    bool has_more;
    struct buf out[PIPELINE_SLOTS_MAX];
};

static bool decode_next_block(void *context, size_t worker, size_t slot, bool *has_item,
                              struct error *error)
{
    struct stream_decoder *decoder = context;
    *has_item = decoder->has_more;
    decoder->out[slot].len = 0;
    return !*has_item ||
           decoder->step(decoder, worker, &decoder->out[slot], &decoder->has_more, error);
}

static bool write_decoded_block(void *context, size_t slot, struct error *error)
{
    struct stream_decoder *decoder = context;
    return blob_write(decoder->to, buf_get_str(&decoder->out[slot]), error);
}

static bool run_decoder(struct stream_decoder *decoder, struct error *error)
{
    decoder->has_more = true;
    bool ok = pipeline_run(&(struct pipeline){.context = decoder,
                                              .thread_count = pipeline_limit_threads(THREADS),
                                              .fetch_next = decode_next_block,
                                              .process = decoder->finish_step,
                                              .ordered_stages = {write_decoded_block}},
                           error);
    buf_free(&decoder->in);
    for (size_t i = 0; i < PIPELINE_SLOTS_MAX; i++)
        buf_free(&decoder->out[i]);
    return ok;
}

enum gzip_state {
    GZIP_GAP, /* before a member */
    GZIP_HEADER,
    GZIP_DATA
};

struct gzip_decoder {
    struct inflate_state stream;
    /* Parsed separately, because isal_inflate fails on a header that spans two reads. */
    struct isal_gzip_header header;
    enum gzip_state state;
    uint64_t output_size;
};

/* Decodes buffered input of `gunzip`. Returns the ISA-L status, which is negative for corrupt
 * data. */
static int inflate_chunk(struct gzip_decoder *gunzip)
{
    struct inflate_state *stream = &gunzip->stream;
    if (gunzip->state == GZIP_DATA) {
        int result = isal_inflate(stream);
        if (stream->block_state == ISAL_BLOCK_FINISH)
            gunzip->state = GZIP_GAP;
        return result;
    }
    if (gunzip->state == GZIP_HEADER) {
        int result = isal_read_gzip_header(stream, &gunzip->header);
        if (result == ISAL_DECOMP_OK)
            gunzip->state = GZIP_DATA;
        return result;
    }
    /* Skips the zero padding of block transfers, and line endings appended by scripts. */
    for (; stream->avail_in && strchr("\r\n\x1A", *stream->next_in); stream->avail_in--)
        stream->next_in++;
    if (stream->avail_in) {
        isal_inflate_reset(stream);
        isal_gzip_header_init(&gunzip->header);
        gunzip->state = GZIP_HEADER;
    }
    return ISAL_DECOMP_OK;
}

static bool decompress_block(struct stream_decoder *decoder, size_t, struct buf *out, bool *more,
                             struct error *error)
{
    struct gzip_decoder *gunzip = decoder->state;
    struct inflate_state *stream = &gunzip->stream;
    stream->next_out = (uint8_t *)buf_reserve(out, BLOCK_SIZE);
    stream->avail_out = BLOCK_SIZE;
    while (*more && stream->avail_out) {
        if (!stream->avail_in) {
            if (!blob_read_chunk(decoder->from, decoder->offset, BLOCK_SIZE, &decoder->in, error))
                return false;
            decoder->offset += decoder->in.len;
            stream->next_in = (uint8_t *)decoder->in.ptr;
            stream->avail_in = (uint32_t)decoder->in.len;
        }
        int result = inflate_chunk(gunzip);
        if (result < 0)
            return error_set(error, STATUS_REFUSED,
                             "%s is a damaged gzip file (%s). Fetch it again.", decoder->name,
                             result == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                             : gunzip->state == GZIP_HEADER    ? "a header is wrong"
                                                               : "it does not unpack");
        *more = stream->avail_in || !stream->avail_out || decoder->offset < decoder->from->size;
    }
    out->len = BLOCK_SIZE - stream->avail_out;
    gunzip->output_size += out->len;
    return gunzip->output_size <= blob_get_expansion_limit(decoder->from) ||
           blob_report_expansion_limit(decoder->name, "unpack it with gunzip first", error);
}

bool decode_gzip(const struct blob *from, struct blob *to, const char *name, struct error *error)
{
    struct gzip_decoder *gunzip = mem_calloc(1, sizeof *gunzip);
    isal_inflate_init(&gunzip->stream);
    gunzip->stream.crc_flag = ISAL_GZIP_NO_HDR_VER;
    struct stream_decoder decoder = {
        .from = from, .to = to, .name = name, .state = gunzip, .step = decompress_block};
    bool ok = run_decoder(&decoder, error);
    if (ok && gunzip->state != GZIP_GAP)
        ok = error_set(error, STATUS_REFUSED,
                       "%s is a gzip file that was cut short. Check that the transfer finished, "
                       "and fetch it again.",
                       name);
    free(gunzip);
    return ok;
}

/* Returns the size in bytes of one code unit of `encoding`. */
static size_t get_code_unit_size(const char *encoding)
{
    static const struct {
        const char *prefix;
        size_t unit;
    } wide[] = {{"utf-16", 2}, {"utf16", 2}, {"ucs-2", 2},
                {"utf-32", 4}, {"utf32", 4}, {"ucs-4", 4}};
    for (size_t i = 0; i < COUNT_OF(wide); i++)
        if (strncasecmp(encoding, wide[i].prefix, strlen(wide[i].prefix)) == 0)
            return wide[i].unit;
    return 1;
}

struct utf8_stats {
    uint64_t characters; /* valid multibyte characters */
    /* Count of characters that are unlikely in a legacy encoding: at least three bytes long,
     * adjacent to an ASCII letter, or in a run of at least DISTINCTIVE_RUN. */
    uint64_t distinctive_characters;
    uint64_t bad_bytes;
    size_t run_length; /* consecutive multibyte characters just read */
};

/* Returns the number of leading ASCII bytes in `text`, at most SCAN_LANES. Returns 1 if `text` is
 * shorter than SCAN_LANES. */
static size_t count_ascii_prefix(struct str text)
{
    if (text.len < SCAN_LANES)
        return 1;
    return bitset_find_first(scan_get_mask(scan_load_lanes(text.ptr)) | 1U << SCAN_LANES);
}

/* Adds `text` to `stats`, and returns the number of bytes consumed. Unless `is_last`, stops with
 * fewer than CHARACTER_BYTES_MAX bytes left, which may be an incomplete character. */
static size_t scan_utf8(struct utf8_stats *stats, struct str text, bool is_last)
{
    struct str rest = text;
    while (rest.len >= (is_last ? 1 : CHARACTER_BYTES_MAX)) {
        const char *start = rest.ptr;
        if ((unsigned char)*start < 0x80) {
            rest = str_slice(rest, count_ascii_prefix(rest), rest.len);
            stats->run_length = 0;
        } else if (unicode_decode_character(&rest) < 0) {
            stats->bad_bytes++;
            stats->run_length = 0;
        } else {
            stats->characters++;
            stats->distinctive_characters += ++stats->run_length >= DISTINCTIVE_RUN ||
                                             rest.ptr - start > 2 ||
                                             (start > text.ptr && ascii_is_letter(start[-1])) ||
                                             (rest.len && ascii_is_letter(rest.ptr[0]));
        }
    }
    return text.len - rest.len;
}

/* Returns true if `encoding` has two-byte characters, which are often valid UTF-8 by chance. */
static bool is_double_byte_encoding(const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char lead_byte[] = "\xE0";
    char output[2 * CHARACTER_BYTES_MAX];
    bool is_incomplete = iconv(converter, &(char *){lead_byte}, &(size_t){1}, &(char *){output},
                               &(size_t){sizeof output}) == (size_t)-1 &&
                         errno == EINVAL;
    iconv_close(converter);
    return is_incomplete;
}

bool decode_is_utf8(const struct blob *bytes, const char *declared, bool *utf8, struct error *error)
{
    struct utf8_stats stats = {};
    struct buf block = {};
    bool ok = true;
    bool is_other_encoding = false;
    for (uint64_t offset = 0; !is_other_encoding && offset < bytes->size &&
                              (ok = blob_read_chunk(bytes, offset, BLOCK_SIZE, &block, error));) {
        /* UTF-16 without a byte-order mark can be valid UTF-8, but contains NUL bytes. */
        is_other_encoding = get_code_unit_size(declared) > 1 && memchr(block.ptr, 0, block.len);
        offset += scan_utf8(&stats, buf_get_str(&block), offset + block.len == bytes->size);
        is_other_encoding |= stats.bad_bytes > INVALID_BYTE_MARGIN + 2 * stats.characters;
    }
    buf_free(&block);
    if (stats.bad_bytes)
        *utf8 = !is_other_encoding && stats.distinctive_characters >= stats.bad_bytes;
    else
        *utf8 = !is_other_encoding && (!stats.characters || stats.distinctive_characters ||
                                       !*declared || !is_double_byte_encoding(declared));
    return ok;
}

/* Converts `in` to `out` with `converter`, and returns the number of bytes consumed. An incomplete
 * final character is consumed only if `is_last` is true. Each invalid code unit of `unit` bytes
 * becomes `replacement`. */
static size_t convert_block(iconv_t converter, size_t unit, struct str replacement, struct str in,
                            bool is_last, struct buf *out)
{
    /* iconv does not modify its input, but its parameter is not const. */
    char *from;
    memcpy((void *)&from, (const void *)&in.ptr, sizeof from);
    size_t remaining = in.len;
    for (bool flushed = !is_last; remaining || !flushed;) {
        size_t capacity = (remaining + 1) * CHARACTER_BYTES_MAX * 2;
        char *to = buf_reserve(out, capacity);
        flushed |= !remaining;
        int failure =
            iconv(converter, remaining ? &from : nullptr, &remaining, &to, &capacity) == (size_t)-1
                ? errno
                : 0;
        out->len = (size_t)(to - out->ptr);
        if (failure == EINVAL && !is_last)
            break;
        if (failure && failure != E2BIG) {
            size_t bad = unit < remaining ? unit : remaining;
            buf_add_str(out, replacement);
            from += bad;
            remaining -= bad;
        }
    }
    return in.len - remaining;
}

bool decode_is_supported_encoding(const char *encoding)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return errno != EINVAL;
    iconv_close(converter);
    return true;
}

/* Conversion goes through wchar_t, as iconv does internally. Only the first stage is stateful. */
struct iconv_converters {
    iconv_t to_wide;
    size_t unit;
    iconv_t from_wide[THREADS];
    struct buf wide[THREADS];
};

static size_t convert_to_wide(const struct iconv_converters *converters, struct str in,
                              bool is_last, struct buf *wide)
{
    static const wchar_t no_character = (wchar_t)-1;
    return convert_block(converters->to_wide, converters->unit, STR_BYTES(no_character), in,
                         is_last, wide);
}

/* Appends `in` to `wide` up to the end of its last possible UTF-8 cell, and returns the number of
 * bytes consumed. A cell that is certainly UTF-8 is decoded as UTF-8. */
static size_t convert_utf8_cells(const struct iconv_converters *converters, struct str in,
                                 struct buf *wide)
{
    size_t offset = 0;
    for (struct str cell;
         (cell = mixed_encoding_find_utf8_cell(str_slice(in, offset, in.len))).len;) {
        size_t start = (size_t)(cell.ptr - in.ptr);
        convert_to_wide(converters, str_slice(in, offset, start), true, wide);
        offset = start + cell.len;
        size_t wide_start = wide->len;
        convert_to_wide(converters, cell, true, wide);
        if (!mixed_encoding_is_utf8(cell, str_slice(buf_get_str(wide), wide_start, wide->len)))
            continue;
        for (wide->len = wide_start; cell.len;)
            buf_add_bytes(wide, &(wchar_t){unicode_decode_character(&cell)}, sizeof(wchar_t));
    }
    return offset;
}

static bool convert_block_to_wide(struct stream_decoder *decoder, size_t worker, struct buf *,
                                  bool *more, struct error *error)
{
    struct iconv_converters *converters = decoder->state;
    struct buf *wide = &converters->wide[worker];
    if (!blob_read_chunk(decoder->from, decoder->offset, WIDE_BLOCK_SIZE, &decoder->in, error))
        return false;
    struct str in = buf_get_str(&decoder->in);
    *more = decoder->offset + in.len < decoder->from->size;
    wide->len = 0;
    size_t consumed = 0;
    if (converters->unit == 1) {
        /* A block ends between two cells, unless it is a single cell. */
        size_t end = in.len;
        while (*more && end && !mixed_encoding_is_separator(in.ptr[end - 1]))
            end--;
        in.len = end ? end : in.len;
        consumed = convert_utf8_cells(converters, str_slice(in, 0, end), wide);
    }
    decoder->offset +=
        consumed + convert_to_wide(converters, str_slice(in, consumed, in.len), !*more, wide);
    return true;
}

static bool convert_block_to_utf8(void *context, size_t worker, size_t slot, struct error *)
{
    struct stream_decoder *decoder = context;
    struct iconv_converters *converters = decoder->state;
    convert_block(converters->from_wide[worker], sizeof(wchar_t), STR("\xFF"),
                  buf_get_str(&converters->wide[worker]), true, &decoder->out[slot]);
    return true;
}

bool decode_text(const struct blob *from, const char *encoding, struct blob *to, const char *name,
                 struct error *error)
{
    struct iconv_converters converters = {.to_wide = iconv_open("WCHAR_T", encoding),
                                          .unit = get_code_unit_size(encoding)};
    if ((intptr_t)converters.to_wide == -1)
        return error_errno(error, "cannot decode %s from %s", name, encoding);
    for (size_t i = 0; i < THREADS; i++)
        if ((intptr_t)(converters.from_wide[i] = iconv_open("UTF-8", "WCHAR_T")) == -1)
            mem_handle_exhaustion();
    struct stream_decoder decoder = {.from = from,
                                     .to = to,
                                     .name = name,
                                     .state = &converters,
                                     .step = convert_block_to_wide,
                                     .finish_step = convert_block_to_utf8};
    bool ok = run_decoder(&decoder, error);
    iconv_close(converters.to_wide);
    for (size_t i = 0; i < THREADS; i++) {
        iconv_close(converters.from_wide[i]);
        buf_free(&converters.wide[i]);
    }
    return ok;
}
