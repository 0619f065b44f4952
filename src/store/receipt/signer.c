#include "store/receipt/signer.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

enum {
    KEY_FILE_LIMIT = 1 << 16,
    PUBLIC_KEY_DER = 44,
};

struct signer {
    EVP_PKEY *key;
    char public_key[PUBLIC_KEY_TEXT];
};

/* Calls mem_handle_exhaustion if `ok` is false. With a valid Ed25519 key, libcrypto fails only when
 * out of memory. */
static void check_crypto_result(bool ok)
{
    if (!ok)
        mem_handle_exhaustion();
}

/* A libcrypto callback that supplies no `passphrase`, so that an encrypted key fails instead of
 * blocking an unattended job at a prompt. */
static int reject_passphrase(char *passphrase, int size, int, void *)
{
    memset(passphrase, 0, (size_t)size);
    return -1;
}

static EVP_PKEY *read_key(const char *path, bool is_private, struct error *error)
{
    struct buf text = {};
    EVP_PKEY *key = nullptr;
    if (file_load(path, KEY_FILE_LIMIT, &text, error)) {
        BIO *bio = BIO_new_mem_buf(text.ptr, (int)text.len);
        check_crypto_result(bio);
        key = (is_private ? PEM_read_bio_PrivateKey
                          : PEM_read_bio_PUBKEY)(bio, nullptr, reject_passphrase, nullptr);
        BIO_free(bio);
        OPENSSL_cleanse(text.ptr, text.len);
        if (!key || EVP_PKEY_id(key) != EVP_PKEY_ED25519) {
            EVP_PKEY_free(key);
            key = nullptr;
            error_write(
                error, STATUS_USAGE, "%s is not an Ed25519 %s. Name the file %s.", path,
                is_private ? "private key in PEM without a passphrase" : "public key in PEM",
                is_private ? "that rowcall keygen made, without .pub" : "that ends in .pub");
        }
    }
    buf_free(&text);
    return key;
}

static void encode_public_key(EVP_PKEY *key, char public_key[PUBLIC_KEY_TEXT])
{
    unsigned char der[PUBLIC_KEY_DER];
    unsigned char *cursor = der;
    check_crypto_result(i2d_PUBKEY(key, nullptr) == PUBLIC_KEY_DER &&
                        i2d_PUBKEY(key, &cursor) == PUBLIC_KEY_DER);
    EVP_EncodeBlock((unsigned char *)public_key, der, PUBLIC_KEY_DER);
}

char *signer_get_default_path(void)
{
    const char *config = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (config && *config == '/')
        return mem_format_text("%s/rowcall/key", config);
    return home && *home ? mem_format_text("%s/.config/rowcall/key", home) : nullptr;
}

bool signer_open(const char *path, struct signer **signer, struct error *error)
{
    *signer = nullptr;
    char *default_path = path ? nullptr : signer_get_default_path();
    bool has_key_file = path || (default_path && file_exists(default_path));
    EVP_PKEY *key = has_key_file ? read_key(path ? path : default_path, true, error) : nullptr;
    free(default_path);
    if (key) {
        *signer = mem_alloc(sizeof **signer);
        (*signer)->key = key;
        encode_public_key(key, (*signer)->public_key);
    }
    return key || !has_key_file;
}

void signer_close(struct signer *signer)
{
    if (signer)
        EVP_PKEY_free(signer->key);
    free(signer);
}

const char *signer_get_public_key(const struct signer *signer)
{
    return signer->public_key;
}

void signer_sign_message(const struct signer *signer, struct str message,
                         char signature[SIGNATURE_SIZE])
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t size = SIGNATURE_SIZE;
    check_crypto_result(context &&
                        EVP_DigestSignInit(context, nullptr, nullptr, nullptr, signer->key) == 1 &&
                        EVP_DigestSign(context, (unsigned char *)signature, &size,
                                       (const unsigned char *)message.ptr, message.len) == 1);
    EVP_MD_CTX_free(context);
}

bool signer_verify_signature(const char *public_key, struct str message, struct str signature)
{
    unsigned char der[PUBLIC_KEY_TEXT];
    const unsigned char *cursor = der;
    if (strlen(public_key) != PUBLIC_KEY_TEXT - 1 ||
        EVP_DecodeBlock(der, (const unsigned char *)public_key, PUBLIC_KEY_TEXT - 1) <
            PUBLIC_KEY_DER)
        return false;
    EVP_PKEY *key = d2i_PUBKEY(nullptr, &cursor, PUBLIC_KEY_DER);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    check_crypto_result(context);
    bool is_valid = key && EVP_PKEY_id(key) == EVP_PKEY_ED25519 &&
                    EVP_DigestVerifyInit(context, nullptr, nullptr, nullptr, key) == 1 &&
                    EVP_DigestVerify(context, (const unsigned char *)signature.ptr, signature.len,
                                     (const unsigned char *)message.ptr, message.len) == 1;
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    return is_valid;
}

bool signer_read_public_key(const char *path, char public_key[PUBLIC_KEY_TEXT], struct error *error)
{
    EVP_PKEY *key = read_key(path, false, error);
    if (!key)
        return false;
    encode_public_key(key, public_key);
    EVP_PKEY_free(key);
    return true;
}

/* Writes the private part of `key` to `path` if `is_private`, otherwise the public part. The file
 * mode is set before writing, because a file in a shared directory is created with group access. */
static bool save_key(const char *path, EVP_PKEY *key, bool is_private, struct error *error)
{
    int fd = file_create(path, error);
    if (fd < 0)
        return false;
    BIO *bio = BIO_new(BIO_s_secmem());
    check_crypto_result(bio && (is_private ? PEM_write_bio_PrivateKey(bio, key, nullptr, nullptr, 0,
                                                                      nullptr, nullptr)
                                           : PEM_write_bio_PUBKEY(bio, key)));
    char *text;
    size_t len = (size_t)BIO_get_mem_data(bio, &text);
    bool ok = (fchmod(fd, is_private ? 0600 : 0644) == 0 ||
               error_errno(error, "cannot protect %s", path)) &&
              file_write(fd, path, (struct str){text, len}, error);
    BIO_free(bio);
    if (ok)
        ok = file_sync_and_close(fd, path, error);
    else
        close(fd);
    if (!ok)
        unlink(path);
    return ok;
}

static bool save_key_pair(const char *path, const char *public_path, struct error *error)
{
    if (file_exists(path) || file_exists(public_path))
        return error_set(error, STATUS_USAGE,
                         "%s already exists, and receipts may be signed with that key. Keep it, or "
                         "name another file with --key.",
                         file_exists(path) ? path : public_path);
    EVP_PKEY *key = EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519");
    if (!key)
        return error_set(error, STATUS_FAILED, "libcrypto could not make an Ed25519 key.");
    bool ok = save_key(path, key, true, error);
    if (ok && !save_key(public_path, key, false, error)) {
        unlink(path);
        ok = false;
    }
    EVP_PKEY_free(key);
    return ok;
}

bool signer_generate_key(const char *path, struct error *error)
{
    char *public_path = mem_format_text("%s.pub", path);
    bool ok = save_key_pair(path, public_path, error);
    free(public_path);
    return ok;
}
