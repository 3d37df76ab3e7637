/*
 * JSON, one value to a line. Control characters are escaped, and a byte that is not UTF-8 becomes U+FFFD.
 * `key` is NULL for the items of an array and for the outermost value, whose end also ends the line.
 */
#ifndef OFFPACK_CLI_JSON_H
#define OFFPACK_CLI_JSON_H

#include <stdio.h>

#include "format/core/arena.h"

/* Starts as {.stream = stdout}. */
struct cli_json {
	FILE *stream;
	unsigned depth;
	bool needs_comma;
};

void cli_json_begin_object(struct cli_json *json, const char *key);
void cli_json_end_object(struct cli_json *json);
void cli_json_begin_array(struct cli_json *json, const char *key);
void cli_json_end_array(struct cli_json *json);

void cli_json_null(struct cli_json *json, const char *key);
void cli_json_bool(struct cli_json *json, const char *key, bool value);
void cli_json_number(struct cli_json *json, const char *key, uint64_t value);
void cli_json_string(struct cli_json *json, const char *key, const char *text); /* NULL gives null */
void cli_json_text(struct cli_json *json, const char *key, struct offpack_span text);
void cli_json_hex(struct cli_json *json, const char *key, struct offpack_span bytes);
void cli_json_names(struct cli_json *json, const char *key, const offpack_names *names);

#endif
