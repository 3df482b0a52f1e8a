#include "base/input/decoder.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK_BYTES = 32 << 10, SNIFF_BYTES = 8, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct Decoder {
    int file;
    off_t offset;
    unsigned char *packed; // NULL unless the file is gzipped
    z_stream zip;
    bool mid_member;
    bool has_begun;
    iconv_t utf16;                   // NULL for UTF-8
    unsigned char held[SNIFF_BYTES]; // unpacked, but not yet decoded
    size_t held_count;
};

Decoder *decoder_new(int file) {
    Decoder *decoder = NEW(Decoder, 1);
    decoder->file = file;
    unsigned char magic[2];
    if (pread(file, magic, 2, 0) == 2 && magic[0] == 0x1f && magic[1] == 0x8b) {
        decoder->packed = memory_resize(NULL, CHUNK_BYTES, 1);
        if (inflateInit2(&decoder->zip, GZIP_WINDOW_BITS) != Z_OK)
            memory_checked(NULL);
    }
    return decoder;
}

void decoder_free(Decoder *decoder) {
    if (decoder->packed)
        inflateEnd(&decoder->zip);
    if (decoder->utf16)
        iconv_close(decoder->utf16);
    free(decoder->packed);
    free(decoder);
}

static ssize_t read_stored(Decoder *decoder, void *out, size_t room, Error *error) {
    ssize_t count = 0;
    do
        count = pread(decoder->file, out, room, decoder->offset);
    while (count < 0 && errno == EINTR);
    if (count < 0)
        error_set(error, "%s; check the path", strerror(errno));
    else
        decoder->offset += count;
    return count;
}

// A gzip file may hold several members, one after another.
static bool inflate_some(Decoder *decoder, Error *error) {
    const int status = inflate(&decoder->zip, Z_NO_FLUSH);
    decoder->mid_member = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        return inflateReset(&decoder->zip) == Z_OK;
    if (status == Z_BUF_ERROR)
        return FAIL(error, "the gzip data is cut short; copy the file again");
    return status == Z_OK || FAIL(error, "the gzip data is damaged (%s); copy the file again",
                                  decoder->zip.msg ? decoder->zip.msg : zError(status));
}

static ssize_t read_packed(Decoder *decoder, void *out, size_t room, Error *error) {
    z_stream *zip = &decoder->zip;
    const uInt wanted = (uInt)LESSER(room, (size_t)1 << 30);
    zip->next_out = out;
    zip->avail_out = wanted;
    while (zip->avail_out) {
        if (!zip->avail_in) {
            const ssize_t count = read_stored(decoder, decoder->packed, CHUNK_BYTES, error);
            if (count < 0)
                return -1;
            if (count == 0 && !decoder->mid_member)
                break;
            zip->next_in = decoder->packed;
            zip->avail_in = (uInt)count;
        }
        if (!inflate_some(decoder, error))
            return -1;
    }
    return (ssize_t)(wanted - zip->avail_out);
}

static ssize_t read_unpacked(Decoder *decoder, unsigned char *out, size_t room, Error *error) {
    const size_t held = decoder->held_count;
    memcpy(out, decoder->held, held);
    decoder->held_count = 0;
    const ssize_t count =
        (decoder->packed ? read_packed : read_stored)(decoder, out + held, room - held, error);
    return count < 0 ? -1 : count + (ssize_t)held;
}

static void hold(Decoder *decoder, const unsigned char *bytes, size_t count) {
    memcpy(decoder->held, bytes, count);
    decoder->held_count = count;
}

static bool check_is_text(const unsigned char *start, Error *error) {
    static const struct {
        const char *magic, *kind, *cure;
    } kinds[] = {
        {"PK\3\4", "a zip archive or a workbook", "unpack it, or save it as CSV"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook", "save it as CSV"},
        {"PAR1\x15", "a Parquet file", "export it as CSV"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd", "pipe it in through zstdcat"},
        {"\3757zXZ", "compressed with xz", "pipe it in through xzcat"},
        {"BZh91AY", "compressed with bzip2", "pipe it in through bzcat"},
        {"\x1f\x8b", "gzipped twice", "gunzip it once"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (memcmp(start, kinds[i].magic, strlen(kinds[i].magic)) == 0)
            return FAIL(error, "this is %s; %s", kinds[i].kind, kinds[i].cure);
    return true;
}

static bool detect_encoding(Decoder *decoder, Error *error) {
    unsigned char start[SNIFF_BYTES] = {0};
    const ssize_t count = read_unpacked(decoder, start, sizeof start, error);
    if (count < 0 || !check_is_text(start, error))
        return false;
    const bool marked_le = start[0] == 0xff && start[1] == 0xfe;
    const bool marked_be = start[0] == 0xfe && start[1] == 0xff;
    const bool is_le = marked_le || (start[0] && !start[1] && start[2] && !start[3]);
    if (is_le || marked_be || (!start[0] && start[1] && !start[2] && start[3])) {
        iconv_t utf16 = iconv_open("UTF-8", is_le ? "UTF-16LE" : "UTF-16BE");
        if ((intptr_t)utf16 == -1)
            return FAIL(error, "this system cannot read UTF-16; save the file as UTF-8");
        decoder->utf16 = utf16;
    }
    decoder->has_begun = true;
    const size_t mark = marked_le || marked_be ? 2 : memcmp(start, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    hold(decoder, start + mark, (size_t)count - mark);
    return true;
}

// Half of a surrogate pair, as a text cut to a length may end in, becomes a question mark.
static ssize_t read_utf16(Decoder *decoder, char *out, size_t room, Error *error) {
    unsigned char wide[CHUNK_BYTES];
    const ssize_t count = read_unpacked(decoder, wide, LESSER(sizeof wide, room / 2), error);
    if (count <= 0)
        return count;
    char *from = (char *)wide, *to = out;
    size_t left = (size_t)count;
    for (; iconv(decoder->utf16, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
         from += 2, left -= 2, room--)
        *to++ = '?';
    hold(decoder, (unsigned char *)from, left);
    if (to == out)
        error_set(error, "the UTF-16 text is cut short; copy the file again");
    return to > out ? to - out : -1;
}

ssize_t decoder_read(Decoder *decoder, char *out, size_t room, Error *error) {
    if (!decoder->has_begun && !detect_encoding(decoder, error))
        return -1;
    return decoder->utf16 ? read_utf16(decoder, out, room, error)
                          : read_unpacked(decoder, (unsigned char *)out, room, error);
}
