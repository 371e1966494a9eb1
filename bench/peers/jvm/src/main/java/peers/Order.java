package peers;

import static peers.Logic.*;

import dk.brics.automaton.RegExp;
import dk.brics.automaton.RunAutomaton;
import java.time.Instant;
import java.util.Arrays;

/** An order, with the rules of orders.yaml. Amounts are in cents and times in milliseconds. Long texts are judged as they are read. */
public final class Order extends Row {
    static final long NONE = Long.MIN_VALUE;
    /** Table-driven automata, which are several times as fast as java.util.regex. */
    static final RunAutomaton UUID = compile("[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"),
        EMAIL = compile("[A-Za-z0-9._%+\\-]+@[A-Za-z0-9.\\-]+\\.[A-Za-z]{2,}");

    private static final long PLACED = code("placed"), PAID = code("paid"), SHIPPED = code("shipped"), DELIVERED = code("delivered"),
        CANCELLED = code("cancelled"), EUR = code("EUR"), USD = code("USD"), GBP = code("GBP"), PHONE = code("phone");
    private static final long LAUNCH = Instant.parse("2026-01-01T00:00:00Z").toEpochMilli(), THREE_DAYS = 3 * 86_400_000L;

    public long createdAt, shippedAt, status, channel, country, currency, customerId, subtotal, tax, shipping, total, itemTotal;
    public int idMatches, emailMatches, noteLength, items;
    public boolean hasCoupon, hasTrackingId, itemsPriced, itemsDiffer;
    public long[] skus = new long[8];

    private static RunAutomaton compile(String pattern) {
        return new RunAutomaton(new RegExp(pattern, RegExp.NONE).toAutomaton());
    }

    static int matches(RunAutomaton pattern, byte[] text, int from, int length) {
        int state = pattern.getInitialState();
        for (int i = 0; i < length && state >= 0; i++) {
            state = pattern.step(state, (char) (text[from + i] & 0xff));
        }
        return truth(state >= 0 && pattern.isAccept(state));
    }

    static int characters(byte[] utf8, int from, int length) {
        int count = 0;
        for (int i = 0; i < length; i++) {
            count += (utf8[from + i] & 0xc0) != 0x80 ? 1 : 0;
        }
        return count;
    }

    static long cents(double amount) {
        return Math.round(amount * 100);
    }

    /** The workload always has the fields that are zero here, apart from Protobuf's own zeros. */
    void clear() {
        shippedAt = tax = NONE;
        customerId = subtotal = shipping = total = itemTotal = items = 0;
        emailMatches = U;
        noteLength = NO_NUMBER;
        hasCoupon = hasTrackingId = false;
        itemsPriced = itemsDiffer = true;
    }

    void addItem(long sku, int qty, long price) {
        for (int i = 0; i < items; i++) {
            itemsDiffer &= skus[i] != sku;
        }
        if (items == skus.length) {
            skus = Arrays.copyOf(skus, 2 * items);
        }
        skus[items++] = sku;
        itemsPriced &= qty >= 1 & price > 0;
        itemTotal += qty * price;
    }

    @Override
    long group() {
        return country;
    }

    @Override
    void judge(long[] counts) {
        boolean sent = status == SHIPPED | status == DELIVERED;
        count(counts, 0, T, idMatches);
        count(counts, 1, T, emailMatches);
        count(counts, 2, T, tax == NONE ? U : truth(total == subtotal + tax + shipping));
        count(counts, 3, T, truth(itemsPriced));
        count(counts, 4, T, truth(itemTotal == subtotal));
        count(counts, 5, T, truth(itemsDiffer));
        count(counts, 6, T, truth(sent | status == PLACED | status == PAID | status == CANCELLED));
        count(counts, 7, T, oneOf(currency, EUR, USD, GBP));
        count(counts, 8, T, truth(total > 0 & total <= 10_000_00));
        count(counts, 9, T, tax == NONE ? U : truth(4 * tax <= subtotal));
        count(counts, 10, truth(shippedAt != NONE), truth(shippedAt >= createdAt));
        count(counts, 11, truth(sent), truth(hasTrackingId));
        count(counts, 12, truth(noteLength != NO_NUMBER), atMost(noteLength, 140));
        count(counts, 13, T, truth(createdAt >= LAUNCH));
        count(counts, 14, T, truth(customerId > 0));
        count(counts, 15, truth(shippedAt != NONE), truth(shippedAt - createdAt <= THREE_DAYS));
        count(counts, 16, T, T - is(status, CANCELLED));
        count(counts, 17, T, truth(emailMatches != U));
        count(counts, 18, truth(subtotal >= 50_00), truth(shipping == 0));
        count(counts, 19, truth(hasCoupon), T - is(channel, PHONE));
    }
}
