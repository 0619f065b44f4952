/* cell_keywords.c - the keywords of cells: transaction types, statuses, balance labels, directions
 * and currency symbols. */
#include "base/unicode.h"
#include "profile/vocabulary/tokens.h"
#include "profile/vocabulary/vocabulary.h"

/* tokens.h defines the syntax of `entries`. The first match is used, so "Deposit fee" is FLOW_FEE.
 */
static const struct {
    enum money_flow flow;
    const char *entries;
} flows[] = {
    {FLOW_REVERSAL, "correction adjustment cancel* "
                    "refund* return returned reversal chargeback rebate *erstattung storno "
                    "remboursement reembolso devolución estorno rimborso terugbetaling zwrot "
                    "возврат *退款* *返金*"},
    {FLOW_FEE,
     "fee fees commission tax withholding *gebühr* *steuer* entgelt* frais comisión tarifa "
     "commissione kosten *avgift *gebyr prowizja opłata комиссия налог *手数料* *手续费*"},
    {FLOW_OUT,
     "bill_payment card_payment "
     "buy bought purchase* reinvest_shares withdraw* payout atm sent send outgoing transfer_out "
     "transfer_to paid_out money_out cash_out direct_debit ^debit$ spend kauf sparplan auszahlung "
     "abhebung *lastschrift achat retrait prélèvement compra retiro retirada saque acquisto "
     "prelievo koop aankoop opname köp kjøp køb uttag uttak kupno zakup wypłata nákup výběr "
     "покупка "
     "снятие вывод *买入* *買付* *出金* *提现* *매수* *출금*"},
    {FLOW_IN,
     "sell sold deposit* top_up topup dividend* salary payroll received receive incoming "
     "transfer_in transfer_from paid_in money_in cash_in direct_credit ^credit$ thank_you verkauf "
     "einzahlung einlage gehalt gutschrift vente reçu dépôt versement salaire venta venda depósito "
     "ingreso nómina vendita versamento deposito verkoop storting sälj salg insättning innskudd "
     "utdelning sprzedaż wpłata prodej vklad продажа пополнение *卖出* *売却* *売付* *入金* *充值* "
     "*매도* *입금*"},
    {FLOW_INCOME, "interest cashback zins* intérêts intereses juros interessi rente ränta"},
    {FLOW_PAYMENT, "payment* sale zahlung paiement pago pagamento betaling"},
};

static const struct {
    enum booking_status status;
    bool needs_status_column;
    const char *entries;
} booking_statuses[] = {
    {BOOKING_PENDING, false,
     "^pending ^uncleared$ ^unposted$ vorgemerkt* ^vormerkung ^ausstehend$ ^en_attente$ "
     "^pendiente$ ^pendente$ ^in_sospeso$ ^non_contabilizzato$ ^in_afwachting$ ^gereserveerd$ "
     "^reserverat$ ^reservert$ ^reserveret$ ^preliminär$ ^katevaraus$ ^oczekująca$ ^blokada$ "
     "^blokace$ ^в_обработке$"},
    {BOOKING_PENDING, true,
     "pending processing in_progress on_hold ^hold$ ^held$ authorization authorisation reserved "
     "scheduled unsettled uncaptured not_booked ausstehend offen in_bearbeitung "
     "reserviert "
     "nicht_gebucht attente en_cours à_venir pendiente* en_proceso retenido pendente* processando "
     "agendado sospeso in_attesa da_contabilizzare autorizzat* in_behandeling reserver* väntande "
     "venter afventer odottaa oczekuj* czek* čeká* függő* beklemede bekleyen provizyon* ожида* "
     "обработке *处理中* *處理中* *待处理* *等待付款* *未確定* *保留* *処理中* *대기*"},
    {BOOKING_FAILED, false, "^declined$ ^failed$ ^abgelehnt$ ^fehlgeschlagen$"},
    {BOOKING_FAILED, true,
     "failed failure unsuccessful declined denied rejected refused reverted cancelled canceled "
     "void "
     "voided expired abgelehnt storniert fehlgeschlagen abgebrochen annulé* refusé* rejeté* "
     "échoué* "
     "échec cancelad* rechazad* fallid* anulad* denegad* recusad* negad* falhou annullat* "
     "rifiutat* "
     "fallit* geannuleerd geweigerd mislukt avbruten nekad avvist afvist odrzucon* anulowan* "
     "zamítnut* zrušen* iptal reddedildi отклонен* отменен* *交易关闭* *失败* *失敗* *取消* "
     "*キャンセル* *취소*"},
    {BOOKING_BOOKED, false, "^umsatz_gebucht$"},
    {BOOKING_BOOKED, true,
     "complete completed posted booked settled cleared executed succeeded success successful "
     "gebucht "
     "abgeschlossen erfolgreich ausgeführt comptabilisé* terminé* exécuté* completad* concluíd* "
     "contabilizzat* completat* eseguit* voltooid geboekt bokförd bokført zaksięgowan* выполнен* "
     "*成功* *完了* *완료*"},
};

/* Each list ends with null. */
static const char *const *const balance_labels[] = {
    [BALANCE_UNLABELLED] = (const char *const[]){"saldo do dia", "saldo contabile", "käive",
                                                 "apgrozījums", "apyvarta", "turnover", nullptr},
    [BALANCE_OPENING] =
        (const char *const[]){
            "opening balance",  "beginning balance", "previous balance", "balance brought",
            "balance b/f",      "anfangssaldo",      "saldovortrag",     "beginsaldo",
            "saldo anterior",   "saldo inicial",     "saldo iniziale",   "solde initial",
            "solde précédent",  "ancien solde",      "starting balance", "brought forward",
            "saldo początkowe", "saldo awal",        "alter kontostand", "ingående saldo",
            "algsaldo",         "sākuma atlikums",   "likutis pradžiai", nullptr},
    [BALANCE_CLOSING] =
        (const char *const[]){"closing balance", "ending balance", "balance carried", "balance c/f",
                              "endsaldo", "schlusssaldo", "eindsaldo", "saldo final", "solde final",
                              "nouveau solde", "carried forward", "saldo końcowe", "saldo akhir",
                              "neuer kontostand", "utgående saldo", "lõppsaldo", "beigu atlikums",
                              "likutis pabaigai", nullptr},
};

static const char *const keyword_lists[] = {
    [KEYWORDS_SPENDING] = " fee fees charge check cheque purchase atm pos ",
    [KEYWORDS_TRUE] = " true yes y 1 x ja oui sí sim ",
    [KEYWORDS_PAYMENT_METHOD] = " cash prepaid visa mastercard amex paypal ",
    [KEYWORDS_UNDIRECTED] = " annual yearly quarterly monthly weekly recurring one-time one-off "
                            "subscription new renewal "
                            "online offline web store in-store retail wholesale business personal "
                            "private corporate individual "
                            "basic standard premium pro express domestic international internal "
                            "external product products "
                            "service services goods hardware software labor labour parts food "
                            "travel member adult child fixed variable capital ",
    [KEYWORDS_PENDING] = " pending processing ",
};

static const struct keyword_pair directions[] = {
    {"debit", "credit"},
    {"debit", "kredit"},
    {"debet", "credit"},
    {"debet", "kredit"},
    {"débit", "crédit"},
    {"débito", "crédito"},
    {"debito", "credito"},
    {"dr", "cr"},
    {"db", "cr"},
    {"dbit", "crdt"},
    {"d", "c"},
    {"d", "k"},
    {"soll", "haben"},
    {"s", "h"},
    {"af", "bij"},
    {"out", "in"},
    {"-", "+"},
    {"-1", "1"},
    {"-1", "+1"},
    {"ausgang", "eingang"},
    {"belastung", "gutschrift"},
    {"withdrawal", "deposit"},
    {"expense", "income"},
    {"outflow", "inflow"},
    {"dare", "avere"},
    {"cargo", "abono"},
    {"debe", "haber"},
    {"egreso", "ingreso"},
    {"saída", "entrada"},
    {"uscita", "entrata"},
    {"addebito", "accredito"},
    {"ausgabe", "einnahme"},
    {"lastschrift", "gutschrift"},
    {"dépense", "recette"},
    {"outgoing", "incoming"},
    {"money out", "money in"},
    {"dr.", "cr."},
    {"dbt", "cdt"},
    {"borç", "alacak"},
    {"gider", "gelir"},
    {"meno", "tulo"},
    {"wydatek", "przychód"},
    {"obciążenie", "uznanie"},
    {"terhelés", "jóváírás"},
    {"kiadás", "bevétel"},
    {"výdaj", "příjem"},
    {"uttag", "insättning"},
    {"utgift", "inkomst"},
    {"gasto", "ingreso"},
    {"despesa", "receita"},
    {"списание", "зачисление"},
    {"χ", "π"},
    {"дебет", "кредит"},
    {"расход", "приход"},
    {"借", "贷"},
    {"支", "收"},
    {"refund", "sale"},
    {"refund", "charge"},
    {"credit note", "invoice"},
    {"支出", "收入"},
    {"出金", "入金"},
    {"출금", "입금"},
};

/* Pairs that match only if both keywords occur: a list of purchases alone is summed as written,
 * and a keyword such as "ut" alone may mean something else. */
static const struct keyword_pair strict_pairs[] = {
    {"buy", "sell"},       {"bought", "sold"},      {"kauf", "verkauf"}, {"koop", "verkoop"},
    {"achat", "vente"},    {"acquisto", "vendita"}, {"compra", "venta"}, {"compra", "venda"},
    {"köp", "sälj"},       {"покупка", "продажа"},  {"买入", "卖出"},    {"ut", "inn"},
    {"ud", "ind"},         {"uit", "in"},           {"aus", "ein"},      {"sortie", "entrée"},
    {"salida", "entrada"},
};

static const struct {
    const char *symbols;
    const char *codes;
} local_symbols[] = {
    {" kr kr. ", "DKKISKNOKSEK"},
    {" fr fr. sfr sfr. ", "CHF"},
    {" rs rs. ₨ ", "INRLKRMURNPRPKR"},
    {" r ", "BRLZAR"},
    {" rm ", "MYR"},
    {" rp rp. ", "IDR"},
    {" ft ", "HUF"},
    {" lei ", "MDLRON"},
    {" tl ", "TRY"},
    {" ksh ", "KES"},
    {" kd ", "KWD"},
    {" лв лв. ", "BGN"},
    {" грн грн. ", "UAH"},
    {" руб руб. р. ", "BYNRUB"},
    {" 원 ", "KRW"},
    {" د.إ د.إ. ", "AED"},
    {" ر.س ر.س. ", "SAR"},
    {" د.ك د.ك. ", "KWD"},
    {" euro euros ", "EUR"},
    {" 人民币 人民币元 ", "CNY"},
    {" 美元 米ドル ", "USD"},
    {" 港币 港元 港幣 ", "HKD"},
    {" 欧元 ユーロ ", "EUR"},
    {" 日元 日本円 円 ", "JPY"},
    {" zł ", "PLN"},
    {" kč ", "CZK"},
};

enum money_flow vocabulary_get_flow(struct str transaction_type)
{
    struct buf tokens = {};
    enum money_flow flow = FLOW_UNKNOWN;
    tokens_append(&tokens, transaction_type);
    bool names_money_in = false;
    for (size_t i = 0; i < COUNT_OF(flows); i++) {
        if (!tokens_match_any_entry(buf_get_str(&tokens), flows[i].entries))
            continue;
        flow = flow ? flow : flows[i].flow;
        names_money_in |= flows[i].flow == FLOW_IN || flows[i].flow == FLOW_INCOME;
    }
    buf_free(&tokens);
    /* "ATM deposit" and "Dividend payout" have words for both directions. */
    return flow == FLOW_OUT && names_money_in ? FLOW_UNKNOWN : flow;
}

enum booking_status vocabulary_get_booking_status(struct str text, bool is_status_column)
{
    struct buf tokens = {};
    enum booking_status status = BOOKING_UNKNOWN;
    tokens_append(&tokens, text);
    for (size_t i = 0; i < COUNT_OF(booking_statuses) && !status; i++)
        if ((is_status_column || !booking_statuses[i].needs_status_column) &&
            tokens_match_any_entry(buf_get_str(&tokens), booking_statuses[i].entries))
            status = booking_statuses[i].status;
    buf_free(&tokens);
    return status;
}

const char *vocabulary_find_balance_label(struct str text, enum balance_side *side)
{
    if (text.len < sizeof "käive" - 1 || text.len > ENTRY_MAX)
        return nullptr;
    char first = ascii_lower(text.ptr[0]);
    char second = ascii_lower(text.ptr[1]);
    for (*side = 0; *side < COUNT_OF(balance_labels); ++*side) {
        for (const char *const *entry = balance_labels[*side]; *entry; entry++) {
            if ((*entry)[0] != first || (*entry)[1] != second)
                continue;
            struct str label = str_from_cstr(*entry);
            /* A single short word could also start a name or a description. */
            if (label.len <= text.len && str_equal_caseless(str_slice(text, 0, label.len), label) &&
                (label.len == text.len || strchr(label.ptr, ' ') || strstr(label.ptr, "saldo")))
                return *entry;
        }
    }
    return nullptr;
}

bool vocabulary_is_balance_label(struct str text)
{
    enum balance_side side;
    return vocabulary_find_balance_label(text, &side) != nullptr;
}

static size_t count_pair_matches(const struct keyword_pair *pair, const struct str *tokens,
                                 size_t count)
{
    size_t match_count = 0;
    for (size_t i = 0; i < count; i++)
        match_count += str_equal(tokens[i], str_from_cstr(pair->debit)) ||
                       str_equal(tokens[i], str_from_cstr(pair->credit));
    return match_count;
}

const struct keyword_pair *vocabulary_find_keyword_pair(const struct str *tokens, size_t count,
                                                        size_t *match_count)
{
    const struct keyword_pair *best = nullptr;
    *match_count = 0;
    for (size_t i = 0; i < COUNT_OF(directions) + COUNT_OF(strict_pairs); i++) {
        bool is_strict = i >= COUNT_OF(directions);
        const struct keyword_pair *pair =
            is_strict ? &strict_pairs[i - COUNT_OF(directions)] : &directions[i];
        size_t found = count_pair_matches(pair, tokens, count);
        if (found > *match_count && (!is_strict || found > 1)) {
            *match_count = found;
            best = pair;
        }
    }
    return best;
}

static bool is_token_in_list(const char *list, struct str token)
{
    struct buf needle = {};
    buf_add_char(&needle, ' ');
    unicode_add_folded_text(&needle, token);
    buf_add_char(&needle, ' ');
    bool listed = strstr(list, buf_get_cstr(&needle));
    buf_free(&needle);
    return listed;
}

bool vocabulary_is_keyword(enum keyword_list list, struct str text)
{
    return is_token_in_list(keyword_lists[list], text);
}

const char *vocabulary_find_local_symbol(struct str symbol)
{
    for (size_t i = 0; i < COUNT_OF(local_symbols); i++)
        if (is_token_in_list(local_symbols[i].symbols, symbol))
            return local_symbols[i].codes;
    return nullptr;
}
