/* How many turns a script's text gives its loop. In each script, that is the statement with `work`, or the
 * header above it. */
#include "core/build/script_count.h"

#include <string.h>

#include "tests/support/check.h"
#include "tests/support/sampled_program.h"

static size_t count_with(const char *text, const char *arguments) {
    struct source source;
    struct script script;
    REQUIRE(source_read(&source, scratch_write_text("app.py", text)));
    script_read(&script, &source);
    size_t turns = 0;
    for (const struct statement *at = script.statements.items; at < ARRAY_END(script.statements); at++)
        if (code_has(at->code, "work"))
            turns = script_count_turns(&(struct script_run){.script = &script, .arguments = arguments},
                                       code_is(at->code, "work") ? at->parent : at);
    script_free(&script);
    source_free(&source);
    return turns;
}

static void assert_all(const char *const *scripts, size_t count, size_t turns) {
    for (size_t i = 0; i < count; i++)
        if (count_with(scripts[i], "") != turns)
            fail_msg("%zu turns in:\n%s", count_with(scripts[i], ""), scripts[i]);
}

#define OPTION "p.add_argument('-n', '--n-runs', type=int,\n    default=50)\nargs = p.parse_args()\n"

static const char *const FIFTY[] = {
    "for i in range(50): work",
    "for i in range(0, 1_000, 20):  # it's all\n    work",
    "for i in range(49, -1, -1): work",
    "DT, (A, B), N = f(1, 2), (1, 2), 50\nfor i in tqdm.tqdm(range(1, N + 1), desc='x)'): work",
    "n: int = 2 * (30 - 5)\nfor i in range(n): work",
    "T = 5.0; DT = 1e-1\nfor i in range(round(T / DT)): work",
    "a = b = 101 // 2\nfor i in range(a): work",
    "'''N = 3\nfor it's\n'''\nN = 25 + \\\n  25\nfor i in range(N): work",
    "x = [{k: 1 for k in f(3) if k}\n     for _ in range(50)]\nprint(len(x))\nfor i, y in enumerate(x): work",
    "for a, b in zip(sorted(f(i) for i in range(50)), [0] * 70): work",
    "for a in [(i, j) for i in (1, 2,) for j in range(25)]: work",
    "for a in itertools.product(['a,b', 'c'], np.linspace(0, 1, num=25) * 2): work",
    "x = np.zeros((1000, 3)).astype(int)\nfor at in range(0, len(x[10:]), 20): work",
    "for day in pd.date_range('2020', periods=50): work",
    "x = []\nfor i in range(25):\n  with a:\n    x.append(i)\n  x.append(0)\nfor y in x: work",
    "def g(a, n):\n  for _ in range(n):\n    for k in a:\n      if k: break\n    yield a\nfor y in g(z, 50): "
    "work",
    "def g(n=48):\n  yield 0\n  yield from range(n + 1)\nfor y in g(): work",
    "def f(n):\n  x = [0] * n\n  return 7, x\na, b = f(n=50)\nfor y in b: work",
    "n = 9\ndef f(a, n=3):\n  for i in range(n): work\nf(0, 50)",
    "class A:\n  def __init__(self, n):\n    self.n = n\n  def f(self):\n    for i in range(self.n): "
    "work\nA(50).f()",
    "class C:\n  n: int = 50\nc = C()\nfor i in range(c.n): work",
    OPTION "for i in range(args.n_runs): work",
    "i, s = 0, 7\nwhile i < 100:\n  work\n  i += 2",
    "for i in range(50):\n  work\n  while True:\n    break",
    "print(sum([work(y) for y in range(50)]))"};

TEST(certain_counts_are_read) {
    assert_all(FIFTY, COUNT_OF(FIFTY), 50);
}

TEST(doubtful_counts_are_not) {
    static const char *const scripts[] = {
        "for i in range(n): work",
        "for i in range(0, 50, 0): work",
        "for i in range(99999999999999999999999): work",
        "for i in range(2 ** 5): work",
        "for i in range(*[5, 50]): work",
        "n = 70\nn -= 20\nfor i in range(n): work",
        "n = 50\nif quick: n = 5\nfor i in range(n): work",
        "n = 5 if quick else 50\nfor i in range(n): work",
        "n = given or 50\nfor i in range(n): work",
        "n = 50\n(n, m) = f()\nfor i in range(n): work",
        "n = 50\nfor n in sizes: pass\nfor i in range(n): work",
        "n = 50\ndef f():\n  global n\n  n = 3\nfor i in range(n): work",
        "a = b\nb = a\nfor i in range(a): work",
        "for i in range(90):\n  work\n  if done: break",
        "for y in [i for i in range(99) if i % 2]: work",
        "for y in {i % 2 for i in range(99)}: work",
        "for y in set(range(50)): work",
        "for y in zip(range(50), other): work",
        "for y in np.arange(50)[mask]: work",
        "x = [0] * 51\nx.pop()\nfor y in x: work",
        "x = [0] * 51\nz = x\nz.pop()\nfor y in x: work",
        "def f(a):\n  del a[0]\nx = [0] * 51\nf(x)\nfor y in x: work",
        "x = [0] * 50\nfor y in x:\n  work\n  x.append(1)",
        "x = []\nfor i in range(99):\n  if i % 2: x.append(i)\nfor y in x: work",
        "x = (i for i in range(51))\nnext(x)\nfor y in x: work",
        "def g():\n  for i in range(99):\n    if i % 2: continue\n    yield i\nfor y in g(): work",
        "def g():\n  yield from g()\nfor y in g(): work",
        "def f(n=50):\n  for i in range(n): work\nf(**given)",
        "def f(n):\n  for i in range(n): work\nf(5)\nf(50)",
        "@click.command()\ndef f(n=50):\n  for i in range(n): work\nf()",
        "class C:\n  n: int = 50\nc = C(n=k)\nfor i in range(c.n): work",
        OPTION "args.n_runs = 3\nfor i in range(args.n_runs): work",
        "i = 0\nwhile i < 50:\n  work\n  if ok: i += 1",
        "i = 0\nwhile i < 50 and busy:\n  work\n  i += 1"};
    assert_all(scripts, COUNT_OF(scripts), 0);
}

TEST(the_command_line_overrides_a_default) {
    const char *script = OPTION "for i in range(args.n_runs): work";
    assert_int_equal(count_with(script, " --fast --n-runs 30"), 30);
    assert_int_equal(count_with(script, " --n-runs=20"), 20);
    assert_int_equal(count_with(script, " -n 30"), 0);
    assert_int_equal(count_with(script, " --n-r 30"), 0);
    assert_int_equal(count_with(script, NULL), 0);
}

TEST(damaged_scripts_are_survived) {
    static const char SIGNS[] = "()[]{}'\"\\\n :;,.=*-#";
    uint64_t seed = 1;
    size_t unharmed = 0;
    for (size_t round = 0; round < 3000; round++) {
        char *text = memory_string(FIFTY[round % COUNT_OF(FIFTY)]);
        text[random_below(&seed, (int64_t)strlen(text))] = SIGNS[random_below(&seed, sizeof SIGNS)];
        unharmed += count_with(text, "") == 50;
        free(text);
    }
    assert_in_range(unharmed, 1, 2000);
}

RUN_TESTS(CASE(certain_counts_are_read), CASE(doubtful_counts_are_not),
          CASE(the_command_line_overrides_a_default), CASE(damaged_scripts_are_survived))
