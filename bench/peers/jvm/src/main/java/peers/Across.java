package peers;

import static peers.Logic.F;
import static peers.Logic.T;
import static peers.Logic.U;
import static peers.Logic.truth;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * The rules of across.yaml for one partition of the ids, whatever keeps the state. An id has one state entry for all three
 * rules: an array of its events, each a stamp and an amount. One look at it, at an order's deadline, judges them all.
 * The engines' timers would cost more than that look, so deadlines are kept by the second, and found again from the state on recovery.
 */
abstract class Across {
    static final long LATENESS = 60_000, DEADLINE = 15 * 60_000, WINDOW = 24 * 3_600_000;
    static final long NO_AMOUNT = Long.MIN_VALUE;
    /** A stamp is a time in milliseconds and one of these. */
    static final int ORDER = 0, JUDGED_ORDER = 1, PAYMENT = 2;

    private static final String[] RULES = {"no-duplicates", "paid-in-time", "total-is-kept"};
    private static final long SECOND = 1000, SWEEP_EVERY = WINDOW / 4;

    private final long[] counts = new long[RULES.length * Logic.OUTCOMES];
    private final TreeMap<Long, Due> due = new TreeMap<>();
    private final Due[] recent = new Due[64];
    private long nextSweep;
    /** Every order before this time has been judged. */
    long judgedUntil;

    /** The orders of one second: the halves of an id, and a time. */
    private static final class Due {
        long second;
        long[] orders = new long[3 * 128];
        int length;
    }

    /** Returns null for an id that has no events. */
    abstract long[] get(long high, long low) throws Exception;

    /** Follows the get of an id whose order has been judged. */
    abstract void judged(long[] events) throws Exception;

    /** Passes the events of every id through unexpired. */
    abstract void sweep() throws Exception;

    static long stamp(long time, int kind) {
        return time << 2 | kind;
    }

    static long time(long stamp) {
        return stamp >> 2;
    }

    static int kind(long stamp) {
        return (int) stamp & 3;
    }

    /** Returns the events of an id with one more, for the caller to store. */
    final long[] add(long high, long low, long stamp, long cents) throws Exception {
        if (time(stamp) < judgedUntil) {
            throw new IllegalStateException("the workload has no late records");
        }
        long[] known = get(high, low);
        long[] events = known == null ? new long[2] : Arrays.copyOf(known, known.length + 2);
        events[events.length - 2] = stamp;
        events[events.length - 1] = cents;
        schedule(high, low, events, events.length - 2);
        return events;
    }

    final void recover(long high, long low, long[] events) {
        for (int i = 0; i < events.length; i += 2) {
            schedule(high, low, events, i);
        }
    }

    /** Orders of one id and time share an entry. */
    private void schedule(long high, long low, long[] events, int index) {
        long time = time(events[index]), second = time / SECOND;
        boolean waits = kind(events[index]) == ORDER && time >= judgedUntil;
        for (int i = 0; i < index; i += 2) {
            waits &= events[i] != events[index];
        }
        if (!waits) {
            return;
        }
        Due d = recent[(int) second & recent.length - 1];
        if (d == null || d.second != second) {
            d = recent[(int) second & recent.length - 1] = due.computeIfAbsent(second, s -> new Due());
            d.second = second;
        }
        if (d.length == d.orders.length) {
            d.orders = Arrays.copyOf(d.orders, 2 * d.length);
        }
        d.orders[d.length++] = high;
        d.orders[d.length++] = low;
        d.orders[d.length++] = time;
    }

    /** No event before the watermark is still to come. */
    final void advance(long watermark) throws Exception {
        long until = (Math.max(watermark, 0) - DEADLINE) / SECOND;
        judgedUntil = Math.max(judgedUntil, until * SECOND);
        while (!due.isEmpty() && due.firstKey() < until) {
            Due d = due.pollFirstEntry().getValue();
            for (int i = 0; i < d.length; i += 3) {
                long[] events = get(d.orders[i], d.orders[i + 1]);
                for (int order = 0; order < events.length; order += 2) {
                    if (events[order] == stamp(d.orders[i + 2], ORDER)) {
                        judge(events, order);
                    }
                }
                judged(events);
            }
            if (nextSweep == 0) {
                nextSweep = judgedUntil + SWEEP_EVERY;
            }
        }
        if (nextSweep != 0 && judgedUntil >= nextSweep) {
            nextSweep = judgedUntil + SWEEP_EVERY;
            sweep();
        }
    }

    private void judge(long[] events, int order) {
        long time = time(events[order]), total = events[order + 1];
        int paid = F, previous = -1;
        for (int i = 0; i < events.length; i += 2) {
            long at = time(events[i]);
            if (kind(events[i]) == PAYMENT) {
                paid = Math.max(paid, at >= time && at <= time + DEADLINE ? equal(events[i + 1], total) : F);
            } else if (at >= time - WINDOW && (at < time || at == time && i < order) && (previous < 0 || at >= time(events[previous]))) {
                previous = i;
            }
        }
        events[order] |= JUDGED_ORDER;
        Logic.count(counts, 0, T, truth(previous < 0));
        Logic.count(counts, 1, T, paid);
        Logic.count(counts, 2, truth(previous >= 0), previous < 0 ? U : equal(events[previous + 1], total));
    }

    private static int equal(long a, long b) {
        return a == NO_AMOUNT | b == NO_AMOUNT ? U : truth(a == b);
    }

    /** Returns the events that an order may still need, or null. */
    final long[] unexpired(long[] events) {
        long[] kept = new long[events.length];
        int length = 0;
        for (int i = 0; i < events.length; i += 2) {
            if (time(events[i]) >= judgedUntil - (kind(events[i]) == PAYMENT ? 0 : WINDOW)) {
                kept[length++] = events[i];
                kept[length++] = events[i + 1];
            }
        }
        return length == 0 ? null : length == events.length ? events : Arrays.copyOf(kept, length);
    }

    /** Hands over the counts, as a Tally does. */
    final void drain(BiConsumer<String, byte[]> out) {
        for (int rule = 0; rule < RULES.length; rule++) {
            ByteBuffer own = ByteBuffer.allocate(Logic.OUTCOMES * Long.BYTES);
            own.asLongBuffer().put(counts, rule * Logic.OUTCOMES, Logic.OUTCOMES);
            out.accept(RULES[rule], own.array());
        }
        Arrays.fill(counts, 0);
    }
}
