#include "unit/support.h"

#include <stdlib.h>
#include <unistd.h>

#include "store/receipt/receipt.h"

static void write_next_receipt(const struct signer *signer, struct receipt_link *link)
{
    struct error error;
    cJSON *body = receipt_build_prune_body((struct text_list){}, (struct text_list){});
    assert_true(receipt_write(body, "ana", signer, ".", link, &error));
    cJSON_Delete(body);
}

static void assert_any_byte_change_fails(const char *path, const struct receipt_link *link)
{
    struct buf text = {};
    struct error error;
    scratch_read_file(path, &text);
    for (size_t i = 0; i < text.len; i++) {
        text.ptr[i] ^= 1;
        scratch_write_file(path, buf_get_str(&text));
        assert_null(receipt_read(".", link, &error));
        assert_contains(error.message, path);
        text.ptr[i] ^= 1;
    }
    scratch_write_file(path, buf_get_str(&text));
    buf_free(&text);
}

static void test_receipts_are_chained(void **)
{
    struct error error;
    struct receipt_link link = {};
    write_next_receipt(nullptr, &link);
    struct receipt_link first = link;
    write_next_receipt(nullptr, &link);
    cJSON *body = receipt_read(".", &link, &error);
    assert_int_equal(json_get_count(body, "receipt"), 2);
    assert_string_equal(json_get_text(body, "previous"), first.sha256);
    cJSON_Delete(body);
    assert_any_byte_change_fails("0002.json", &link);
}

static void test_signatures_are_verified(void **)
{
    struct error error;
    struct signer *signer;
    char public_key[PUBLIC_KEY_TEXT];
    assert_true(signer_generate_key("key", &error));
    assert_true(signer_open("key", &signer, &error));
    assert_true(signer_read_public_key("key.pub", public_key, &error));
    struct receipt_link link = {};
    write_next_receipt(signer, &link);
    signer_close(signer);
    cJSON *body = receipt_read(".", &link, &error);
    assert_string_equal(json_get_text(body, "signer"), public_key);
    cJSON_Delete(body);
    assert_any_byte_change_fails("0001.sig", &link);
    unlink("0001.sig");
    assert_null(receipt_read(".", &link, &error));
    assert_contains(error.message, "0001.sig is missing");
}

static void test_invalid_keys_are_rejected(void **)
{
    struct error error;
    struct signer *signer;
    char public_key[PUBLIC_KEY_TEXT];
    assert_true(signer_generate_key("key", &error));
    assert_false(signer_generate_key("key", &error));
    assert_false(signer_open("key.pub", &signer, &error));
    assert_int_equal(error.status, STATUS_USAGE);
    assert_false(signer_read_public_key("key", public_key, &error));
    scratch_write_file("empty", STR(""));
    assert_false(signer_open("empty", &signer, &error));
    assert_false(signer_verify_signature("short", STR("text"), STR("signature")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_receipts_are_chained),
        scratch_test(test_signatures_are_verified),
        scratch_test(test_invalid_keys_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
