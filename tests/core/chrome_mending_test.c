/* The invalid JSON that PyTorch writes opens, and other damage does not. */
#include "core/read/chrome/mender.h"
#include "tests/support/check.h"
#include "tests/support/chrome_file.h"

#define EVENT "{'ph':'X','name':'a','ts':1,'dur':2000}"

/* Here ' stands for ", and ` for '. */
static char *spelled(const char *text) {
    char *copy = memory_string(text);
    for (char *at = copy; *at; at++) *at = (char)(*at == '\'' ? '"' : *at == '`' ? '\'' : *at);
    return copy;
}

/* Gives the mender `first` bytes, and then the rest. */
static char *mend(const char *text, size_t first) {
    struct mender mender = {0};
    struct buffer rest = {0};
    buffer_add_bytes(&rest, text, first);
    const size_t used = mender_take(&mender, &rest, false);
    assert_false(mender.is_stuck);
    buffer_clear(&rest);
    buffer_add(&rest, text + used);
    assert_int_equal(mender_take(&mender, &rest, true), rest.length);
    free(rest.text);
    return buffer_take(&mender.out);
}

TEST(each_fault_is_mended_wherever_a_piece_of_the_file_ends) {
    static const char *const cases[][2] = {
        {"[{'name': '{'a': 'b', 'name': 'c'}(1): f', 'ts': 1}]",
         "[{'name':'{\\'a\\': \\'b\\', \\'name\\': \\'c\\'}(1): f','ts':1}]"},
        {"[{'name':'a 5' disk','ts':1},{'name':'say 'hi''}]",
         "[{'name':'a 5\\' disk','ts':1},{'name':'say \\'hi\\''}]"},
        {"[{'a':['b', ]c']}]", "[{'a':['b\\', ]c']}]"},
        {"[{'name':'f('}')','ts':1}]", "[{'name':'f(\\'}\\')','ts':1}]"},
        {"[{'name':'a\nb\x1b'}]", "[{'name':'a\\u000ab\\u001b'}]"},
        {"[{'a':'t\\nn\\mod.py','b':'C:\\temp\\','c':'t\\nn\\f.py(1): g','d':'C:\\users'}]",
         "[{'a':'t\\\\nn\\\\mod.py','b':'C:\\\\temp\\\\','c':'t\\\\nn\\\\f.py(1): g','d':'C:\\\\users'}]"},
        {"[{'a':inf,'b':-inf,'c':[nan,-nan(ind),1e+5,Infinity],'d': ,'e':}]",
         "[{'a':null,'b':null,'c':[null,null,1e+5,null],'d':null,'e':null}]"},
        {"{'a': two, words,\n'b': {`c`: (1, 'it`s')}, 'd': '{/'e/': 1}', 'traceEvents': []}",
         "{'a':null,'b':null,'d':'{/\\'e/\\': 1}','traceEvents':[]}"},
        {"{'traceEvents':[,{'args':{,'a':'b',}},,{'c':[1,],},\n],}",
         "{'traceEvents':[{'args':{'a':'b'}},{'c':[1]}]}"},
        {"[{'a':['x\\', \\u00e9\\n\\\\',true,null,-0.50]}]",
         "[{'a':['x\\', \\u00e9\\n\\\\',true,null,-0.50]}]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text = spelled(cases[i][0]), *expected = spelled(cases[i][1]);
        for (size_t first = 0; first <= strlen(text); first++) {
            char *mended = mend(text, first);
            assert_string_equal(mended, expected);
            free(mended);
        }
        free(text);
        free(expected);
    }
}

TEST(a_long_gzipped_trace_with_every_fault_keeps_its_events_and_says_what_was_mended) {
    static const char event[] =
        "\n  {\n    'ph': 'X',\n    'name': 'f('x')\\q',\n    'ts': 1712195495519689.047,\n"
        "    'dur': 0.003\n    ,\n    'args': {'eps': inf, 'group': }\n  },";
    struct buffer text = {0};
    buffer_add(&text, "{'config': not JSON,\n'traceEvents': [");
    for (int i = 0; i < 20000; i++) buffer_add(&text, event);
    buffer_add(&text, "\n]}");
    struct program *program = START("--top=0", chrome_write_gzip("a.gz", text.text, "", 0));
    assert_number(program, "zones.0.count", 20000);
    assert_text(program, "zones.0.name", "f(\"x\")\\q");
    assert_int_equal(program->collection.held_traces.traces->capture.started_ns,
                     INT64_C(1712195495519689047));
    const char *const parts[] = {"20,000 texts", "40,001 values", "1 stray comma", "No event was left out",
                                 "again does not help"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(program_report(program, REPORT_JSON), parts[i]);
    program_end(program);
    free(text.text);
}

TEST(an_event_whose_time_is_no_number_is_counted_as_lost) {
    struct program *program =
        START(chrome_write("a.json", "[" EVENT ",{'ph':'X','name':'a','ts':5,'dur':nan},{'ph':'X','na"));
    assert_number(program, "zones.=a.count", 1);
    assert_non_null(program_json(program, "notices.=damaged-events"));
    assert_non_null(program_json(program, "notices.=trace-left-open"));
    assert_lacks(program_report(program, REPORT_JSON), "No event was left out");
    program_end(program);
}

TEST(damage_that_hides_how_much_is_missing_is_refused) {
    static const char *const texts[] = {
        "[" EVENT ",lost," EVENT "]",
        "[" EVENT ",{lost}," EVENT "]",
        "{'traceEvents':lost}",
        "[" EVENT EVENT "]",
        "[{'ph':'X','name':'ate,'ts':1,'dur':2}," EVENT "]",
        "[{'ph':'X','name':'ate" EVENT "]",
        "[{'ph':'X','ts':12ame':'a','dur':2}," EVENT "]",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_refused(START(chrome_write("a.json", texts[i])), "no telling how much is missing");
    static const char zeroed[] = "[{\"ph\":\"X\",\"name\":\"a\0\0\0\0\",\"ts\":1,\"dur\":2}]";
    assert_refused(START(scratch_write("a.json", zeroed, sizeof zeroed - 1)),
                   "no telling how much is missing");
    assert_refused(START(chrome_write("a.json", "{'a':inf,'traceEvents':[\n" EVENT ",{'name':'x")),
                   "line 2, column 50: the trace is cut short");
}

RUN_TESTS(CASE(each_fault_is_mended_wherever_a_piece_of_the_file_ends),
          CASE(a_long_gzipped_trace_with_every_fault_keeps_its_events_and_says_what_was_mended),
          CASE(an_event_whose_time_is_no_number_is_counted_as_lost),
          CASE(damage_that_hides_how_much_is_missing_is_refused))
