#include "tools/cli/json.h"

#include <inttypes.h>

#include "tools/cli/report.h"

enum { REPLACEMENT_CHARACTER = 0xFFFD };

static bool continues(struct offpack_span text, size_t at)
{
	return at < text.size && (text.data[at] & 0xC0) == 0x80;
}

/* Writes the unprintable character that starts `text` as an escape, and returns its length. */
static size_t write_escape(FILE *stream, struct offpack_span text)
{
	const uint8_t first = text.data[0];
	unsigned code = first < 0x80 ? first : REPLACEMENT_CHARACTER;
	size_t length = 1;
	if (first == 0xC2 && continues(text, 1)) { /* the C1 controls */
		code = text.data[1];
		length = 2;
	} else if (first == 0xE2 && continues(text, 1) && continues(text, 2)) { /* the layout controls */
		code = 0x2000U | (text.data[1] & 0x3FU) << 6 | (text.data[2] & 0x3FU);
		length = 3;
	}
	fprintf(stream, "\\u%04x", code);
	return length;
}

/* How much of `text` can be written as it is. */
static size_t plain_length(struct offpack_span text)
{
	size_t plain = 0;
	while (plain < text.size && text.data[plain] != '"' && text.data[plain] != '\\') {
		const size_t length = cli_printable_length(offpack_span_from(text, plain));
		if (!length)
			break;
		plain += length;
	}
	return plain;
}

static void write_quoted(FILE *stream, struct offpack_span text)
{
	fputc('"', stream);
	while (text.size) {
		size_t length = plain_length(text);
		if (length) {
			fwrite(text.data, 1, length, stream);
		} else if (text.data[0] == '"' || text.data[0] == '\\') {
			fprintf(stream, "\\%c", text.data[0]);
			length = 1;
		} else {
			length = write_escape(stream, text);
		}
		text = offpack_span_from(text, length);
	}
	fputc('"', stream);
}

static void begin_value(struct cli_json *json, const char *key)
{
	if (json->needs_comma)
		fputc(',', json->stream);
	json->needs_comma = true;
	if (key) {
		write_quoted(json->stream, offpack_span_of_text(key));
		fputc(':', json->stream);
	}
}

static void begin_group(struct cli_json *json, const char *key, char bracket)
{
	begin_value(json, key);
	fputc(bracket, json->stream);
	json->depth++;
	json->needs_comma = false;
}

static void end_group(struct cli_json *json, char bracket)
{
	fputc(bracket, json->stream);
	json->needs_comma = --json->depth > 0;
	if (!json->depth)
		fputc('\n', json->stream);
}

void cli_json_begin_object(struct cli_json *json, const char *key)
{
	begin_group(json, key, '{');
}

void cli_json_end_object(struct cli_json *json)
{
	end_group(json, '}');
}

void cli_json_begin_array(struct cli_json *json, const char *key)
{
	begin_group(json, key, '[');
}

void cli_json_end_array(struct cli_json *json)
{
	end_group(json, ']');
}

void cli_json_null(struct cli_json *json, const char *key)
{
	begin_value(json, key);
	fputs("null", json->stream);
}

void cli_json_bool(struct cli_json *json, const char *key, bool value)
{
	begin_value(json, key);
	fputs(value ? "true" : "false", json->stream);
}

void cli_json_number(struct cli_json *json, const char *key, uint64_t value)
{
	begin_value(json, key);
	fprintf(json->stream, "%" PRIu64, value);
}

void cli_json_string(struct cli_json *json, const char *key, const char *text)
{
	if (text)
		cli_json_text(json, key, offpack_span_of_text(text));
	else
		cli_json_null(json, key);
}

void cli_json_text(struct cli_json *json, const char *key, struct offpack_span text)
{
	begin_value(json, key);
	write_quoted(json->stream, text);
}

void cli_json_hex(struct cli_json *json, const char *key, struct offpack_span bytes)
{
	begin_value(json, key);
	fputc('"', json->stream);
	for (size_t i = 0; i < bytes.size; i++)
		fprintf(json->stream, "%02x", bytes.data[i]);
	fputc('"', json->stream);
}

void cli_json_names(struct cli_json *json, const char *key, const offpack_names *names)
{
	cli_json_begin_array(json, key);
	for (size_t i = 0; i < names->count; i++)
		cli_json_string(json, NULL, names->items[i]);
	cli_json_end_array(json);
}
