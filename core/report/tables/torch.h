/* The tables of operators, modules, memory and collectives. A row borrows the names of what it is made from.
 */
#pragma once

#include "core/analysis/gpu/gpu_collectives.h"
#include "core/analysis/torch/memory_use.h"
#include "core/analysis/torch/modules.h"
#include "core/analysis/torch/operators.h"
#include "core/diagnose/compare/torch_changes.h"
#include "core/knowledge/peaks.h"
#include "core/report/tables/row.h"

/* Of the GPUs that the run uses; NULL if that is not known, or they differ. */
const struct device_peak *run_device_peak(const struct run *run);
struct row operator_row(const struct run *run, const struct operator_figures *row);
/* In a tree, people see the name indented. */
struct row module_row(const struct run *run, const struct module_figures *row, bool in_tree);

struct row memory_row(const struct memory_use *use);
struct row memory_owner_row(const struct memory_use *use, const struct memory_owner *owner);
struct row collective_row(const struct collective_figures *row);

struct row torch_change_row(const struct torch_change *change, enum torch_list list);
