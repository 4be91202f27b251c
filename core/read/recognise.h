/* Tells files apart by their first bytes, and explains the ones that we cannot read. */
#pragma once

#include "core/base/error.h"

enum file_kind { FILE_SQLITE, FILE_NSYS_REPORT, FILE_OTHER };

enum { FILE_HEAD_BYTES = 1024 };

struct file_head {
    char bytes[FILE_HEAD_BYTES + 1];
    size_t length;
};

enum file_kind recognise(const struct file_head *head);
/* For a FILE_OTHER that is no Tracy CSV either: what it is, and what to bring instead. Returns false. */
bool explain_foreign(const char *path, const struct file_head *head, struct error *error);
