/* Numbers, names and text, as people type and read them. */
#include <stdlib.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "model/profile/names.h"
#include "support/memory.h"
#include "support/text.h"
#include "support/units.h"
#include "tests/unit/check.h"

TEST(values_show_with_their_unit)
{
    static const struct {
        double value;
        enum km_unit unit;
        const char *text;
    } cases[] = {
        {1.18e-3, KM_UNIT_SECONDS, "1.18 ms"},    {999.7e-6, KM_UNIT_SECONDS, "1.00 ms"},
        {9.996e-6, KM_UNIT_SECONDS, "10.0 us"},   {159.3, KM_UNIT_SECONDS, "159 s"},
        {4.74e6, KM_UNIT_BYTES, "4.74 MB"},       {49152, KM_UNIT_CAPACITY, "48 KiB"},
        {49168, KM_UNIT_CAPACITY, "49168 B"},     {0.625, KM_UNIT_PERCENT, "62.5%"},
        {1e-5, KM_UNIT_PERCENT, "<0.1%"},         {-1e-5, KM_UNIT_CHANGE, "0%"},
        {2039e9, KM_UNIT_BANDWIDTH, "2039 GB/s"}, {8.141e12, KM_UNIT_FLOP_RATE, "8.14 TFLOP/s"},
        {1.0 / 6, KM_UNIT_NUMBER, "0.167"},       {NAN, KM_UNIT_BYTES, "-"},
    };
    for (size_t i = 0; i < KM_COUNT(cases); i++)
        assert_string_equal(km_show(cases[i].value, cases[i].unit).text, cases[i].text);
}

TEST(exact_numbers_read_back_the_same)
{
    uint64_t seed = 4;
    for (int i = 0; i < 20000; i++) {
        const double value =
            ldexp((double)random_int(&seed, 1, 1 << 30) / random_int(&seed, 1, 1000),
                  random_int(&seed, -80, 60));
        assert_true(strtod(km_show_exact(value).text, NULL) == value);
    }
}

TEST(quantities_parse_or_are_refused)
{
    static const struct {
        const char *text;
        enum km_unit unit;
        double value; /* NaN if it must be refused */
    } cases[] = {
        {"4.74M", KM_UNIT_BYTES, 4.74e6},     {"1Gi", KM_UNIT_BYTES, 1073741824},
        {"1 GiB", KM_UNIT_BYTES, 1073741824}, {"2.7e8", KM_UNIT_FLOPS, 2.7e8},
        {"2GFLOP", KM_UNIT_FLOPS, 2e9},       {"1.18ms", KM_UNIT_SECONDS, 1.18e-3},
        {"48K", KM_UNIT_CAPACITY, 49152},     {"50%", KM_UNIT_PERCENT, 0.5},
        {"1,5", KM_UNIT_BYTES, NAN},          {"5m", KM_UNIT_SECONDS, NAN},
        {"-1", KM_UNIT_BYTES, NAN},           {"nan", KM_UNIT_FLOPS, NAN},
        {"0x10", KM_UNIT_BYTES, NAN},         {"3ms", KM_UNIT_BYTES, NAN},
        {"", KM_UNIT_SECONDS, NAN},           {"1msec", KM_UNIT_SECONDS, 1e-3},
        {"8 usecond", KM_UNIT_SECONDS, 8e-6}, {"2 milliseconds", KM_UNIT_SECONDS, 2e-3},
        {"3 sec", KM_UNIT_SECONDS, 3},        {"5 min", KM_UNIT_SECONDS, NAN},
        {"4.5 Mbyte", KM_UNIT_BYTES, 4.5e6},  {"2gb", KM_UNIT_BYTES, 2e9},
        {"3 TFLOPs", KM_UNIT_FLOPS, 3e12},    {"3 TFLOP/s", KM_UNIT_FLOPS, NAN},
        {"512 bytes", KM_UNIT_CAPACITY, 512}, {"49.15 Kbyte", KM_UNIT_CAPACITY, NAN},
    };
    for (size_t i = 0; i < KM_COUNT(cases); i++) {
        double value = 0;
        struct km_error error;
        assert_int_equal(km_parse_quantity(cases[i].text, cases[i].unit, &value, &error),
                         !isnan(cases[i].value));
        if (!isnan(cases[i].value))
            assert_near(value, cases[i].value, 1e-15);
    }
}

TEST(names_shorten_to_what_tells_them_apart)
{
    static const char *const cases[][2] = {
        {"saxpy(int, float, float const*, float*)", "saxpy"},
        {"void ns::gemm<float, 128>(float const*)", "gemm<float, 128>"},
        {"void gemm<float, (int)128>(const float *)", "gemm<float, 128>"},
        {"(anonymous namespace)::fill(float*)", "fill"},
        {"void <unnamed>::fill<int>(int *)", "fill<int>"},
        {"void at::native::each<4, at::native::Fill<float>, at::Array<char*, 1> >(int)",
         "each<4, Fill, Array>"},
        {"std::enable_if<true, void>::type gemv::kernel<float>(Params)", "kernel<float>"},
        {"volta_sgemm_32x128_nn", "volta_sgemm_32x128_nn"},
        {"GPP (run 2)", "GPP (run 2)"},
    };
    for (size_t i = 0; i < KM_COUNT(cases); i++) {
        char name[KM_SHORT_NAME_BYTES];
        km_short_name(cases[i][0], name);
        assert_string_equal(name, cases[i][1]);
    }
}

TEST(any_bytes_give_a_clean_short_name)
{
    static const char alphabet[] = "<>(),: a_{}[]\xc3\xa9\n";
    uint64_t seed = 5;
    for (int n = 0; n < 20000; n++) {
        char name[400] = "";
        for (int i = random_int(&seed, 0, n % 2 ? 12 : 399); i-- > 0;)
            name[i] = alphabet[random_int(&seed, 0, sizeof alphabet - 2)];
        char short_name[KM_SHORT_NAME_BYTES];
        km_short_name(name, short_name);
        char *clean = km_text_clean(short_name, strlen(short_name));
        assert_string_equal(clean, short_name);
        assert_true(*short_name || !*name);
        free(clean);
    }
}

TEST(text_is_clean_where_libunistring_finds_it_whole_and_harmless)
{
    uint64_t seed = 6;
    for (int n = 0; n < 200000; n++) {
        uint8_t bytes[4] = {(uint8_t)random_int(&seed, 0, 255)};
        const size_t size = (size_t)random_int(&seed, 1, 4);
        for (size_t i = 1; i < size; i++)
            bytes[i] = (uint8_t)random_int(&seed, 0x80, 0xbf);
        ucs4_t c;
        const bool whole = u8_mbtoucr(&c, bytes, size) == (int)size;
        const bool steers =
            uc_is_cntrl(c) || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
        assert_int_equal(km_text_is_clean((char *)bytes, size),
                         whole && !steers && (c < 0xfffd || c > 0xffff));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_show_with_their_unit),
        cmocka_unit_test(exact_numbers_read_back_the_same),
        cmocka_unit_test(quantities_parse_or_are_refused),
        cmocka_unit_test(names_shorten_to_what_tells_them_apart),
        cmocka_unit_test(any_bytes_give_a_clean_short_name),
        cmocka_unit_test(text_is_clean_where_libunistring_finds_it_whole_and_harmless),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
