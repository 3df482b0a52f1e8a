// What the libFuzzer targets share. Each fuzz_*.c is one program, which defines fuzz_one.
#pragma once

#include "base/field.h"
#include "report/document/document.h"

// An input is a file, below optional lines of options and a line of "%%".
typedef struct {
    const char *options; // "" if there are none
    const char *bytes;   // with a NUL after them
    size_t size;
} FuzzInput;

// While it runs, no file exists outside the scratch folder, and standard input is empty.
void fuzz_one(const FuzzInput *input);

#define REQUIRE(condition, ...) ((condition) ? (void)0 : fuzz_fail(#condition, __VA_ARGS__))
PRINTF_LIKE(2) _Noreturn void fuzz_fail(const char *condition, const char *format, ...);

// Writes a file in the scratch folder. The file and its path last until fuzz_one returns.
const char *fuzz_file(const char *name, const char *bytes, size_t size);
// The value on the line "NAME=..." of the options, or NULL. It lasts as long.
const char *fuzz_option(const FuzzInput *input, const char *name);
// Passes `ok` on. A failure must have left a message in `error`, which starts zeroed.
bool fuzz_check(bool ok, const Error *error);
// What is written for each member must read back to the same text.
void fuzz_check_fields(const Field *fields, const void *object, size_t size);
// Writes it in every format. Text must hold no control code, and JSON must be JSON.
void fuzz_check_document(const Document *document);
