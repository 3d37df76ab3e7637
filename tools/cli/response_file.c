#include "tools/cli/response_file.h"

enum { MAX_DEPTH = 32 };

static const char blanks[] = " \t\r\n\v\f";

static enum offpack_status add_word(const char *word, uint32_t depth, struct offpack_arena *arena,
				    offpack_names *words, struct offpack_error *err);

/* Removes the quoting of the word at *text in place, and steps past it. False if a quote is left open. */
static bool unquote_word(char **text)
{
	char *from = *text;
	char *to = *text;
	char quote = 0;
	for (; *from && (quote || !strchr(blanks, *from)); from++) {
		if (*from == '\\' && from[1])
			*to++ = *++from;
		else if (quote ? *from == quote : *from == '"' || *from == '\'')
			quote = (char)(quote ? 0 : *from);
		else
			*to++ = *from;
	}
	*text = *from ? from + 1 : from;
	*to = '\0';
	return !quote;
}

static enum offpack_status add_file(const char *path, uint32_t depth, struct offpack_arena *arena,
				    offpack_names *words, struct offpack_error *err)
{
	const struct offpack_span byte_order_mark = offpack_span_of_text("\xEF\xBB\xBF");
	const struct offpack_file *file = NULL;
	if (depth > MAX_DEPTH)
		return offpack_fail(err, OFFPACK_INVALID, "the argument file %s includes itself", path);
	OFFPACK_TRY(offpack_file_open(path, arena, &file, err));
	char *text = offpack_arena_text(arena, file->bytes);
	OFFPACK_NEED(text, err);
	if (strlen(text) != file->bytes.size)
		return offpack_fail(err, OFFPACK_INVALID,
				    "the argument file %s holds a zero byte; save it as UTF-8", path);
	if (offpack_span_starts_with(file->bytes, byte_order_mark))
		text += byte_order_mark.size;
	for (text += strspn(text, blanks); *text; text += strspn(text, blanks)) {
		const char *word = text;
		if (!unquote_word(&text))
			return offpack_fail(err, OFFPACK_INVALID,
					    "the argument file %s ends inside a quotation", path);
		OFFPACK_TRY(add_word(word, depth, arena, words, err));
	}
	return OFFPACK_OK;
}

static enum offpack_status add_word(const char *word, uint32_t depth, struct offpack_arena *arena,
				    offpack_names *words, struct offpack_error *err)
{
	if (word[0] == '@' && word[1])
		return add_file(word + 1, depth + 1, arena, words, err);
	OFFPACK_NEED(OFFPACK_PUSH(arena, words, word), err);
	return OFFPACK_OK;
}

enum offpack_status cli_expand_arguments(int argc, char **argv, struct offpack_arena *arena,
					 offpack_names *words, struct offpack_error *err)
{
	for (int i = 0; i < argc; i++)
		OFFPACK_TRY(add_word(argv[i], 0, arena, words, err));
	return OFFPACK_OK;
}

void cli_quote_word(struct offpack_rope *out, const char *word)
{
	if (!*word)
		offpack_rope_text(out, "\"\"");
	for (; *word; word++) {
		if (strchr(blanks, *word) || strchr("\\\"'", *word))
			offpack_rope_text(out, "\\");
		offpack_rope_copy(out, offpack_span_of(word, 1));
	}
}
