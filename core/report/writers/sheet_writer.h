/* A sheet as plain text or as Markdown. Paragraphs are not wrapped, so that they paste and grep whole. */
#pragma once

#include <stdio.h>

#include "core/report/sheet.h"

/* With `ascii`, our own symbols give way to their stand-ins; names keep their letters. */
void sheet_write_text(FILE *out, const struct sheet *sheet, bool ascii);
void sheet_write_markdown(FILE *out, const struct sheet *sheet, bool ascii);
