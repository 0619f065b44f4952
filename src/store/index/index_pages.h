/* index_pages.h - encodes the reject log's lists as the pages that the index stores. */
#ifndef ROWCALL_STORE_INDEX_INDEX_PAGES_H
#define ROWCALL_STORE_INDEX_INDEX_PAGES_H

#include "store/index/index_aggregate.h"
#include "store/index/index_db.h"

struct page_text {
    enum page_list list;
    uint32_t start; /* the key of the page's first entry */
    struct str entries;
};

/* The encoded pages of all lists. Zero-initialize before use. */
struct page_texts {
    LIST(struct page_text) pages;
    struct arena arena;
};

void page_texts_encode(struct page_texts *texts, const struct reject_log *reject_log,
                       const struct aggregates *aggregates);
void page_texts_free(struct page_texts *texts);

#endif
