/* Writes a PNG file. Its deflate stream is stored, not compressed. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "run.h"

enum { STORED_BLOCK_BYTES = 0xFFFF, ADLER_MODULUS = 65521 };

bool names_png(const char *path) {
  const char *end = strrchr(path, '.');
  return end && strlen(end) == 4 && tolower((unsigned char)end[1]) == 'p' && tolower((unsigned char)end[2]) == 'n' &&
         tolower((unsigned char)end[3]) == 'g';
}

static void append_big_endian(Buffer *buffer, uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8)
    buffer_append(buffer, &(unsigned char){(unsigned char)(value >> shift)}, 1);
}

/* The contents start with the chunk's type, and are freed. */
static void append_png_chunk(Buffer *file, Buffer *contents) {
  uint32_t crc = UINT32_MAX;
  for (size_t i = 0; i < contents->size; i++) {
    crc ^= (unsigned char)contents->data[i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xEDB88320u : 0);
  }
  append_big_endian(file, (uint32_t)contents->size - 4);
  buffer_append(file, contents->data, contents->size);
  append_big_endian(file, ~crc);
  free(contents->data);
  *contents = (Buffer){0};
}

static void append_stored_stream(Buffer *chunk, const Buffer *rows) {
  uint32_t low = 1, high = 0;
  buffer_append(chunk, "\x78\x01", 2);
  for (size_t at = 0; at < rows->size; at += STORED_BLOCK_BYTES) {
    size_t left = rows->size - at, size = left < STORED_BLOCK_BYTES ? left : STORED_BLOCK_BYTES;
    unsigned char header[] = {size == left, (unsigned char)size, (unsigned char)(size >> 8), (unsigned char)~size,
                              (unsigned char)(~size >> 8)};
    buffer_append(chunk, header, sizeof header);
    buffer_append(chunk, rows->data + at, size);
  }
  for (size_t i = 0; i < rows->size; i++) {
    low = (low + (unsigned char)rows->data[i]) % ADLER_MODULUS;
    high = (high + low) % ADLER_MODULUS;
  }
  append_big_endian(chunk, high << 16 | low);
}

void append_png(Buffer *file, const unsigned char *pixels, uint32_t width, uint32_t height) {
  Buffer chunk = {0}, rows = {0};
  buffer_append(file, "\x89PNG\r\n\x1A\n", 8);
  buffer_append(&chunk, "IHDR", 4);
  append_big_endian(&chunk, width);
  append_big_endian(&chunk, height);
  buffer_append(&chunk, "\x08\x06\0\0\0", 5); /* 8 bits each of RGBA, and no interlacing */
  append_png_chunk(file, &chunk);
  for (size_t row = 0; row < height; row++) {
    buffer_append(&rows, "", 1); /* no filter */
    buffer_append(&rows, pixels + row * width * 4, (size_t)width * 4);
  }
  buffer_append(&chunk, "IDAT", 4);
  append_stored_stream(&chunk, &rows);
  append_png_chunk(file, &chunk);
  buffer_append(&chunk, "IEND", 4);
  append_png_chunk(file, &chunk);
  free(rows.data);
}
