#include "format/core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Text that does not fit ends in "...". */
OFFPACK_PRINTF(2, 0) static void append(struct offpack_error *err, const char *format, va_list arguments)
{
	const size_t used = strlen(err->text);
	const int length = vsnprintf(err->text + used, sizeof err->text - used, format, arguments);
	if (length < 0 || (size_t)length >= sizeof err->text - used)
		memcpy(err->text + sizeof err->text - sizeof "...", "...", sizeof "...");
}

/* The cause matters more than the place, so a long place is cut first. */
OFFPACK_PRINTF(3, 0)
static void prepend(struct offpack_error *err, const char *separator, const char *format, va_list arguments)
{
	const struct offpack_error inner = *err;
	err->text[0] = '\0';
	append(err, format, arguments);
	if (strlen(err->text) > sizeof err->text / 2)
		memcpy(err->text + sizeof err->text / 2, "...", sizeof "...");
	offpack_error_append(err, "%s%s", separator, inner.text);
}

void offpack_error_set(struct offpack_error *err, enum offpack_status status, uint64_t offset,
		       const char *format, ...)
{
	if (!err)
		return;
	/* Built aside, since an argument may be the old text. */
	struct offpack_error made = {.status = status, .offset = offset};
	va_list arguments;
	va_start(arguments, format);
	append(&made, format, arguments);
	va_end(arguments);
	*err = made;
}

void offpack_error_set_errno(struct offpack_error *err, const char *action, const char *path)
{
	offpack_error_set(err, OFFPACK_IO, 0, "cannot %s %.800s: %s", action, path, strerror(errno));
}

void offpack_error_append(struct offpack_error *err, const char *format, ...)
{
	if (!err)
		return;
	va_list arguments;
	va_start(arguments, format);
	append(err, format, arguments);
	va_end(arguments);
}

void offpack_error_prepend(struct offpack_error *err, const char *format, ...)
{
	if (!err)
		return;
	va_list arguments;
	va_start(arguments, format);
	prepend(err, "", format, arguments);
	va_end(arguments);
}

void offpack_error_locate(struct offpack_error *err, const char *where, ...)
{
	if (!err)
		return;
	va_list arguments;
	va_start(arguments, where);
	prepend(err, ": ", where, arguments);
	va_end(arguments);
}

void offpack_warn(const struct offpack_reporter *reporter, const char *format, ...)
{
	if (!reporter || !reporter->warn)
		return;
	struct offpack_error warning = {0};
	va_list arguments;
	va_start(arguments, format);
	append(&warning, format, arguments);
	va_end(arguments);
	reporter->warn(reporter->user, warning.text);
}

void offpack_progress(const struct offpack_reporter *reporter, uint64_t done, uint64_t total)
{
	if (reporter && reporter->progress)
		reporter->progress(reporter->user, done, total);
}
