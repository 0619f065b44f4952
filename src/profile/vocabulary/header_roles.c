/* header_roles.c - the keywords of column headers. */
#include "base/unicode.h"
#include "profile/vocabulary/tokens.h"
#include "profile/vocabulary/vocabulary.h"

/* tokens.h defines the syntax of `entries`. */
static const struct {
    unsigned role;
    const char *entries;
} vocabulary[] = {
    {ROLE_ID, "id$"},
    {ROLE_REFERENCE,
     "id uuid no nr num number *nummer numero número numéro nº n ref *referen* référence code zip "
     "postcode plz account acct *konto compte conto cuenta conta rekening iban bic blz card cheque "
     "check chq phone tel mobile fax year sku *番号 *号 номер"},
    {ROLE_DATE,
     "date dates dat dt *datum* dato data fecha day *tag time timestamp created updated "
     "posted at on buchung valuta *wertstellung* tarih* päivä* *dag дата *日* *时间* *일자*"},
    {ROLE_AMOUNT,
     "amount amounts amt total sum net gross value cost spend revenue payment *betrag* *umsatz "
     "montant importo importe monto valor *bedrag mutatie *belopp *beløb *beløp kwota částka summa "
     "määrä tutar összeg сумма *金额* *金額* *금액* *额 *額"},
    {ROLE_DEBIT,
     "debit* débit* débito debet dr withdrawal* paid_out money_out out outflow spent "
     "belastung* lastschrift soll ausgang ausgaben addebit* uscite dare cargo* af uttag "
     "расход *出金* *支払* *支出* *출금* *引出*"},
    {ROLE_CREDIT,
     "credit* crédit* crédito kredit cr deposit* paid_in money_in in$ inflow received "
     "lodgement* gutschrift* haben eingang einnahmen accredit* entrate avere abono* bij "
     "insättning приход *入金* *預り* *收入* *입금* *預入*"},
    {ROLE_BALANCE, "balance* bal *saldo* solde kontostand egyenleg bakiye zůstatek brought_forward "
                   "carried_forward остаток баланс *残高* *余额* *餘額* *잔액*"},
    {ROLE_CHARGE, "price fee fees tax vat gst commission discount tip *preis *gebühr* *kosten mwst "
                  "skonto prix frais tva prezzo precio iva btw"},
    {ROLE_MEASURE,
     "rate *kurs koers taux tasa tasso fx quantity qty units shares count percent pct "
     "weight cents minor points age menge anzahl stück aantal quantité cantidad *レート* "
     "*数量* *汇率*"},
    {ROLE_CURRENCY, "currency ccy cur curr *währung *waehrung whg wkz devise monnaie monn divisa "
                    "moneda moeda munt* waluta měna валюта *通貨* *币种* *幣別* *통화*"},
    {ROLE_FOREIGN, "foreign orig* local base home converted equivalent source target fremd* "
                   "ursprüng* basis *換算* *外币* *原币*"},
    {ROLE_MEASURE, "thousand* million* version size"},
    {ROLE_GENERIC_AMOUNT, "total sum net gross value summa valor"},
    {ROLE_DATE, "dátum* datums kuupäev ngày tanggal תאריך تاريخ ημερομηνία ημ"},
    {ROLE_AMOUNT, "money proceeds netto brutto waarde összeg* objem suma sumă iznos znesek jumlah "
                  "số_tiền ποσό сума סכום المبلغ"},
    {ROLE_DEBIT, "retiro* debe egreso* saída* ut uit hævet obciążeni* wypłat* borç terhelés výdaj* "
                 "ghi_nợ χρέωση дебет списание חובה مدين *借方* *支取*"},
    {ROLE_CREDIT, "depósito* haber ingreso* entrada* inn innskudd indsat uznani* wpłat* alacak "
                  "jóváírás příj* ghi_có πίστωση кредит поступление זכות دائن *貸方* *贷方* *存入* "
                  "*預かり*"},
    {ROLE_BALANCE, "guthaben số_dư υπόλοιπο יתרה الرصيد"},
    {ROLE_CURRENCY, "para_birimi deviza* mata_uang *货币*"},
    {ROLE_PAYMENT_METHOD,
     "card funding method tender brand account_type process_as traiter_en_tant_que "
     "carte carta tarjeta karten*"},
    {ROLE_AMOUNT, "cash_flow cashflow controvalore contravalor gegenwert countervalue"},
    {ROLE_FOREIGN, "intl controvalore contravalor gegenwert countervalue"},
    {ROLE_DEBIT, "outgoing ausgehend* uscita sortant*"},
    {ROLE_CREDIT, "incoming eingehend* entrata entrant*"},
    {ROLE_SIGN,
     "^sign$ ^side$ entry_side is_debit is_credit is_income is_expense debit_flag credit_flag "
     "debit_ind* credit_ind* direction ^dir$ buy_sell in_out out_in ^i_o$ ^dc$ ^cd$ d_c c_d drcr "
     "crdr dc_ind* "
     "cd_ind* cdt_dbt ^s_h$ shkzg posting_key amount_sign vorzeichen richtung ^sens$ "
     "segno ^signo$ *借贷* ^方向$"},
    {ROLE_ENTRY_TYPE,
     "^type$ ^kind$ ^flag$ ^indicator$ ^flow$ ^movement$ ^entry$ ^transaction$ ^operation$ "
     "transaction_type transaction_kind transaction_code txn_type tx_type trans_type tran_type "
     "trx_type "
     "^code$ ^type_code$ entry_type booking_type posting_type movement_type flow_type amount_type "
     "operation_type"},
    {ROLE_PART, "principal subtotal"},
    {ROLE_PAST_DATE,
     "*birth* dob born geb geburt* geboorte* naissance nacimiento nascimento nascita "
     "urodzenia födelse* fødsels* рождения *生年月日* *出生*"},
    {ROLE_FUTURE_DATE, "matur* expir* due until fällig* ablauf* échéance vencim* scadenza verval*"},
    {ROLE_FEE | ROLE_CHARGE,
     "fee fees *commission* comm brokerage transaction_cost* *gebühr* *gebuehr* entgelt* "
     "provision* "
     "spesen transaktionskosten transactiekosten frais comisión comision* comissão tarifa "
     "commissioni courtage kurtasje *avgift *gebyr prowizja opłata poplatek комиссия *手数料* "
     "*手续费* *手續費* *수수료*"},
    {ROLE_NET, "net nett netto* neto líquido payout auszahlung*"},
    {ROLE_GROSS, "gross brut brutto* bruto lordo principal subtotal before_fee* ex_fee* excl_fee* "
                 "excluding_fee*"},
    {ROLE_TOTAL, "total totale totaal gesamt*"},
    {ROLE_KIND,
     "type kind nature action activity operation code side *typ *art tipo opération operación "
     "operação operazione soort rodzaj тип операция *类型* *種別* *区分* *구분*"},
    {ROLE_PENDING, "pending"},
    {ROLE_STATUS,
     "*status situação état stan stav tila durum állapot *狀態* *状況* *ステータス* *상태*"},
    {ROLE_TEXT, "*方法* *方式* *区分*"},
    {ROLE_SUM, "number_of_records number_of_transactions record_count row_count"},
    {ROLE_STATUS, "status state statut estado stato статус *状态*"},
    {ROLE_AS_PAID, "^currency_amount$ ^amount_in_currency$ ^valutabel* ^valuuttamäärä$"},
    {ROLE_FEE_QUALIFIER, "after before with inc incl* ex excl* net_of inkl exkl ohne"},
    {ROLE_SUM, "total_for total_of total_amount total_debit* total_credit* total_withdrawal* "
               "total_deposit* total_paid total_spend* total_general total_geral total_des "
               "report_total account_total page_total summe_soll summe_haben yhteensä totalt"},
    {ROLE_HEADERS_ONLY_LANGUAGE,
     "tarih* päivä* dátum* datums kuupäev ngày tanggal תאריך تاريخ ημερομηνία ημ summa määrä tutar "
     "összeg* objem suma sumă iznos znesek jumlah số_tiền ποσό сума סכום المبلغ"},
    {ROLE_COUNTRY, "country land pays país pais paese"},
    {ROLE_TEXT, "description detail* dettaglio detalle memo narrative narration payee name type "
                "status category *text "
                "*zweck libellé descri* concepto omschrijving histórico *摘要*"},
    {ROLE_SUM,
     "totaux summen gesamtsumme gesamtbetrag razem celkem toplam итого *合計* *合计* *합계*"},
};

/* Returns true if `text` starts with a Kana, Han or Hangul character. */
static bool starts_with_east_asian_character(struct str text)
{
    int32_t first = text.len ? unicode_decode_character(&text) : 0;
    return (first >= 0x3040 && first <= 0x9FFF) || (first >= 0xAC00 && first <= 0xD7A3);
}

unsigned vocabulary_get_roles(struct str header)
{
    struct buf tokens = {};
    unsigned roles = header.len && memchr(header.ptr, '%', header.len) ? ROLE_MEASURE : 0;
    roles |= str_equal(header, STR("+/-")) || str_equal(header, STR("±")) ? ROLE_SIGN : 0;
    tokens_append(&tokens, header);
    for (size_t i = 0; i < COUNT_OF(vocabulary); i++)
        roles |= tokens_match_any_entry(buf_get_str(&tokens), vocabulary[i].entries)
                     ? vocabulary[i].role
                     : 0;
    buf_free(&tokens);
    if (roles & ROLE_FEE_QUALIFIER && roles & ROLE_AMOUNT && roles & ROLE_FEE &&
        !(roles & ROLE_GROSS))
        roles |= ROLE_NET;
    if (roles & ROLE_FEE_QUALIFIER && roles & ROLE_AMOUNT)
        roles &= ~(unsigned)(ROLE_CHARGE | ROLE_FEE);
    return roles | (starts_with_east_asian_character(header) ? ROLE_EAST_ASIAN : 0);
}
