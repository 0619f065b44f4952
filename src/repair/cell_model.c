#include "repair/cell_model.h"

#include <math.h>
#include <stdlib.h>

enum {
    END_SYMBOL = 256,
    NON_ASCII_CLASS = 0x80,
    CLASS_COUNT = 40,      /* approximate; each punctuation character is a class */
    PREFIX_BYTES_MAX = 40, /* maximum length of the prefix context */
    RUN_LENGTH_MAX = 12,
    CONTEXTS_MAX = 6,
    /* A feature is open-ended if at least one cell in this many has a unique value of it. */
    OPEN_FEATURE_INTERVAL = 50,
    OPEN_LENGTH_COUNT = 12, /* with more distinct lengths, a column accepts any length */
};

constexpr double DISCOUNT = 0.8; /* of each n-gram count, for Kneser-Ney smoothing */

/* The distributions that the model stores for each column. */
enum distribution {
    FEATURE_LENGTH,
    FEATURE_SHAPE, /* the character classes, without repeats */
    FEATURE_FIRST_CLASS,
    FEATURE_LAST_CLASS,
    FEATURE_DECIMALS, /* the number of bytes from the last period or comma */
    FEATURE_COUNT,
    DISTRIBUTION_VALUE = FEATURE_COUNT,
    DISTRIBUTION_CLASS,
    DISTRIBUTION_CHARACTER,
};

static uint64_t mix_hash(uint64_t hash, uint64_t value)
{
    hash = (hash ^ (value + 1)) * 0x9E3779B97F4A7C15;
    return hash ^ hash >> 29;
}

static uint64_t make_context(size_t column, enum distribution distribution)
{
    return mix_hash(mix_hash(0, column), distribution);
}

static struct symbol_counts get_counts(const struct cell_model *model, uint64_t key)
{
    size_t index = dict_find_key(&model->keys, STR_BYTES(key));
    return index == DICT_ABSENT ? (struct symbol_counts){} : model->counts.items[index];
}

static uint32_t get_symbol_count(const struct cell_model *model, uint64_t context, uint64_t symbol)
{
    return get_counts(model, mix_hash(~context, symbol)).total;
}

static struct symbol_counts *find_or_add_counts(struct cell_model *model, uint64_t key)
{
    size_t index = dict_add_key(&model->keys, STR_BYTES(key));
    if (index == model->counts.count)
        *LIST_ADD(model->counts) = (struct symbol_counts){};
    return &model->counts.items[index];
}

/* Increments the count of `symbol` in `context`. Returns true for the first occurrence. */
static bool count_symbol(struct cell_model *model, uint64_t context, uint64_t symbol)
{
    uint32_t count = ++find_or_add_counts(model, mix_hash(~context, symbol))->total;
    struct symbol_counts *counts = find_or_add_counts(model, context);
    counts->total++;
    counts->distinct += count == 1;
    counts->singletons += count == 1;
    counts->singletons -= count == 2;
    return count == 1;
}

static unsigned classify_symbol(unsigned symbol)
{
    if (symbol >= NON_ASCII_CLASS)
        return symbol == END_SYMBOL ? END_SYMBOL : NON_ASCII_CLASS;
    if (ascii_is_letter((char)symbol))
        return symbol < 'a' ? 'A' : 'a';
    return ascii_is_digit((char)symbol) ? '9' : symbol;
}

static bool is_letter_class(unsigned class)
{
    return class == 'a' || class == 'A' || class == NON_ASCII_CLASS;
}

static unsigned get_class_size(unsigned class)
{
    return class == NON_ASCII_CLASS ? 128 : is_letter_class(class) ? 26 : class == '9' ? 10 : 1;
}

/* The part of a cell before the next symbol. */
struct cell_history {
    size_t column;
    size_t length;
    unsigned last_symbol;
    unsigned last_class;
    unsigned class_before_run;
    unsigned run_length;  /* number of consecutive symbols of `last_class` */
    uint64_t prefix_hash; /* of the classes of all symbols */
    uint64_t token_hash;  /* of the trailing letters; 0 if there are none */
};

static void advance_history(struct cell_history *history, unsigned symbol)
{
    unsigned class = classify_symbol(symbol);
    if (class != history->last_class) {
        history->class_before_run = history->last_class;
        history->run_length = 0;
    }
    history->run_length += history->run_length < RUN_LENGTH_MAX;
    history->length++;
    history->last_symbol = symbol;
    history->last_class = class;
    history->prefix_hash = mix_hash(history->prefix_hash, class);
    history->token_hash = is_letter_class(class) ? mix_hash(history->token_hash, symbol) : 0;
}

/* The contexts in which one symbol is predicted, from the least to the most specific. The first is
 * shared by all columns, so that a column that is empty in the sample has a default. */
struct context_chain {
    uint64_t contexts[CONTEXTS_MAX];
    size_t count;
};

static void add_context(struct context_chain *chain, uint64_t base, uint64_t value)
{
    chain->contexts[chain->count] = mix_hash(mix_hash(base, chain->count), value);
    chain->count++;
}

static struct context_chain make_class_chain(const struct cell_history *history)
{
    struct context_chain chain = {};
    uint64_t base = make_context(history->column, DISTRIBUTION_CLASS);
    add_context(&chain, DISTRIBUTION_CLASS, history->last_class);
    add_context(&chain, base, history->last_class);
    add_context(&chain, base,
                (uint64_t)history->class_before_run << 32 | history->run_length << 16 |
                    history->last_class);
    if (history->length <= PREFIX_BYTES_MAX)
        add_context(&chain, base, history->prefix_hash);
    if (history->token_hash)
        add_context(&chain, ~base, history->token_hash);
    return chain;
}

static struct context_chain make_character_chain(const struct cell_history *history, unsigned class)
{
    struct context_chain chain = {};
    uint64_t base = mix_hash(make_context(history->column, DISTRIBUTION_CHARACTER), class);
    add_context(&chain, DISTRIBUTION_CHARACTER, class);
    add_context(&chain, base, 0);
    if (is_letter_class(class)) {
        add_context(&chain, base, history->last_symbol);
        add_context(&chain, base, history->token_hash);
    } else {
        add_context(&chain, base, history->run_length << 16 | history->last_class);
        if (history->length <= PREFIX_BYTES_MAX)
            add_context(&chain, base, history->prefix_hash);
    }
    return chain;
}

static void train_context_chain(struct cell_model *model, struct context_chain chain,
                                unsigned symbol)
{
    /* A less specific context counts a symbol once per more specific context. */
    while (chain.count && count_symbol(model, chain.contexts[chain.count - 1], symbol))
        chain.count--;
}

static double predict_symbol(const struct cell_model *model, struct context_chain chain,
                             unsigned symbol, unsigned alphabet_size)
{
    double probability = 1.0 / alphabet_size;
    for (size_t i = 0; i < chain.count; i++) {
        struct symbol_counts counts = get_counts(model, chain.contexts[i]);
        if (!counts.total)
            continue;
        double count = get_symbol_count(model, chain.contexts[i], symbol);
        probability =
            (fmax(count - DISCOUNT, 0) + DISCOUNT * counts.distinct * probability) / counts.total;
    }
    return probability;
}

static struct str truncate_cell(struct str text)
{
    return text.len > CELL_MODEL_BYTES_MAX ? str_slice(text, 0, CELL_MODEL_BYTES_MAX) : text;
}

static unsigned get_symbol(struct str text, size_t index)
{
    return index < text.len ? (unsigned char)text.ptr[index] : END_SYMBOL;
}

static uint64_t compute_feature(struct str text, enum distribution feature)
{
    if (feature == FEATURE_LENGTH || !text.len)
        return text.len;
    for (size_t i = text.len; feature == FEATURE_DECIMALS; i--)
        if (!i || text.ptr[i - 1] == '.' || text.ptr[i - 1] == ',')
            return i ? text.len - i + 1 : 0;
    if (feature != FEATURE_SHAPE)
        return classify_symbol(get_symbol(text, feature == FEATURE_FIRST_CLASS ? 0 : text.len - 1));
    uint64_t shape = 0;
    for (size_t i = 0; i < text.len; i++)
        if (!i || classify_symbol(get_symbol(text, i)) != classify_symbol(get_symbol(text, i - 1)))
            shape = mix_hash(shape, classify_symbol(get_symbol(text, i)));
    return shape;
}

void cell_model_add_cell(struct cell_model *model, size_t column, struct str text)
{
    text = truncate_cell(text);
    for (enum distribution feature = 0; feature < FEATURE_COUNT; feature++)
        count_symbol(model, make_context(column, feature), compute_feature(text, feature));
    if (!count_symbol(model, make_context(column, DISTRIBUTION_VALUE), str_hash(text)))
        return;
    struct cell_history history = {.column = column};
    for (size_t i = 0; i <= text.len; i++) {
        unsigned symbol = get_symbol(text, i);
        unsigned class = classify_symbol(symbol);
        train_context_chain(model, make_class_chain(&history), class);
        if (get_class_size(class) > 1)
            train_context_chain(model, make_character_chain(&history, class), symbol);
        advance_history(&history, symbol);
    }
}

void cell_model_free(struct cell_model *model)
{
    dict_free(&model->keys);
    free(model->counts.items);
    *model = (struct cell_model){};
}

/* Returns the Good-Turing estimate of the probability that the next symbol of `context` is new. */
static double estimate_unseen_probability(const struct cell_model *model, uint64_t context)
{
    struct symbol_counts counts = get_counts(model, context);
    return (counts.singletons + 0.5) / (counts.total + 1);
}

static double get_unseen_value_cost(const struct cell_model *model, size_t column, struct str text,
                                    double max_cost)
{
    uint64_t lengths = make_context(column, FEATURE_LENGTH);
    double cost = get_symbol_count(model, lengths, text.len)
                      ? 0
                      : -log2(estimate_unseen_probability(model, lengths));
    struct cell_history history = {.column = column};
    for (size_t i = 0; i <= text.len && cost <= max_cost; i++) {
        unsigned symbol = get_symbol(text, i);
        unsigned class = classify_symbol(symbol);
        double probability = predict_symbol(model, make_class_chain(&history), class, CLASS_COUNT);
        if (get_class_size(class) > 1)
            probability *= predict_symbol(model, make_character_chain(&history, class), symbol,
                                          get_class_size(class));
        cost -= log2(probability);
        advance_history(&history, symbol);
    }
    return cost;
}

double cell_model_get_cost(const struct cell_model *model, size_t column, struct str text,
                           double max_cost)
{
    text = truncate_cell(text);
    uint64_t values = make_context(column, DISTRIBUTION_VALUE);
    struct symbol_counts counts = get_counts(model, values);
    double novelty = estimate_unseen_probability(model, values);
    uint32_t count = get_symbol_count(model, values, str_hash(text));
    if (!count)
        return get_unseen_value_cost(model, column, text, max_cost) - log2(novelty);
    double probability = (1 - novelty) * count / counts.total;
    /* The n-gram term is significant only in a column of mostly unique values. */
    if (count == 1)
        probability += novelty * exp2(-get_unseen_value_cost(model, column, text, INFINITY));
    return -log2(probability);
}

bool cell_model_has_value(const struct cell_model *model, size_t column, struct str text)
{
    return get_symbol_count(model, make_context(column, DISTRIBUTION_VALUE), str_hash(text)) > 0;
}

size_t cell_model_count_empty_column(const struct cell_model *model, size_t column)
{
    struct symbol_counts counts = get_counts(model, make_context(column, DISTRIBUTION_VALUE));
    return counts.distinct == 1 && cell_model_has_value(model, column, STR("")) ? counts.total : 0;
}

bool cell_model_is_typical(const struct cell_model *model, size_t column, struct str text,
                           bool is_number)
{
    text = truncate_cell(text);
    for (enum distribution feature = 0; feature < FEATURE_COUNT; feature++) {
        uint64_t context = make_context(column, feature);
        if ((feature == FEATURE_DECIMALS && !is_number) ||
            get_symbol_count(model, context, compute_feature(text, feature)))
            continue;
        struct symbol_counts counts = get_counts(model, context);
        bool is_open = (counts.singletons + 1) * OPEN_FEATURE_INTERVAL > counts.total;
        /* In a large sample of free text, most but not all lengths occur. */
        if (feature == FEATURE_LENGTH)
            is_open |= counts.distinct > OPEN_LENGTH_COUNT;
        else if (is_number)
            is_open &= counts.singletons > 1;
        if (!text.len || !is_open)
            return false;
    }
    return true;
}
