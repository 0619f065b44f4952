#include "base/digest.h"

#include <openssl/conf.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

enum {
    READ_SIZE = 1 << 17
};

struct digest {
    EVP_MD_CTX *context;
};

/* After digest_check_availability has succeeded, SHA-256 can fail only if memory is exhausted. */
static void check_openssl_result(bool ok)
{
    if (!ok)
        mem_handle_exhaustion();
}

static void *resize_block(void *block, size_t size, const char *, int)
{
    if (size)
        return mem_resize(block, size, 1);
    free(block);
    return nullptr;
}

static void *allocate_block(size_t size, const char *file, int line)
{
    return resize_block(nullptr, size, file, line);
}

void digest_init_library(void)
{
    CRYPTO_set_mem_functions(allocate_block, resize_block, nullptr);
}

bool digest_check_availability(struct error *error)
{
    EVP_MD *algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
    bool available = algorithm != nullptr;
    EVP_MD_free(algorithm);
    if (available)
        return true;
    char *path = CONF_get1_default_config_file();
    error_write(error, STATUS_FAILED,
                "OpenSSL provides no SHA-256 under its configuration, %s. Correct that file, or run"
                " rowcall with OPENSSL_CONF=/dev/null.",
                path ? path : "openssl.cnf");
    OPENSSL_free(path);
    return false;
}

struct digest *digest_start(void)
{
    struct digest *digest = mem_alloc(sizeof *digest);
    digest->context = EVP_MD_CTX_new();
    check_openssl_result(digest->context &&
                         EVP_DigestInit_ex(digest->context, EVP_sha256(), nullptr));
    return digest;
}

void digest_add_bytes(struct digest *digest, struct str bytes)
{
    check_openssl_result(EVP_DigestUpdate(digest->context, bytes.ptr, bytes.len));
}

void digest_finish(struct digest *digest, char *hex)
{
    if (!digest)
        return;
    if (hex) {
        unsigned char sum[EVP_MAX_MD_SIZE];
        check_openssl_result(EVP_DigestFinal_ex(digest->context, sum, nullptr));
        for (size_t i = 0; i < SHA256_HEX_SIZE - 1; i++)
            hex[i] = "0123456789abcdef"[i % 2 ? sum[i / 2] & 15 : sum[i / 2] >> 4];
        hex[SHA256_HEX_SIZE - 1] = '\0';
    }
    EVP_MD_CTX_free(digest->context);
    free(digest);
}

void digest_hash_bytes(struct str bytes, char hex[SHA256_HEX_SIZE])
{
    struct digest *digest = digest_start();
    digest_add_bytes(digest, bytes);
    digest_finish(digest, hex);
}

bool digest_hash_file(const char *path, char hex[SHA256_HEX_SIZE], struct error *error)
{
    int fd = file_open(path, error);
    if (fd < 0)
        return false;
    struct digest *digest = digest_start();
    char *bytes = mem_alloc(READ_SIZE);
    size_t bytes_read = READ_SIZE;
    bool ok = true;
    while (ok && bytes_read == READ_SIZE) {
        ok = file_read_at_offset(fd, path, -1, bytes, READ_SIZE, &bytes_read, error);
        digest_add_bytes(digest, (struct str){bytes, bytes_read});
    }
    digest_finish(digest, hex);
    free(bytes);
    close(fd);
    return ok;
}
