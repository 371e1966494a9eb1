package peers;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.BiConsumer;

/** Local pre-aggregation: the counts since the last commit, by carrier. */
final class Tally {
    private long[] carriers = {};
    private long[][] counts = {};

    void add(Flight flight) {
        // With a handful of carriers a scan beats a hash map of boxed keys.
        int i = 0;
        while (i < carriers.length && carriers[i] != flight.carrier) {
            i++;
        }
        if (i == carriers.length) {
            Job.announceFirstRecord();
            carriers = Arrays.copyOf(carriers, i + 1);
            counts = Arrays.copyOf(counts, i + 1);
            carriers[i] = flight.carrier;
            counts[i] = new long[Rules.NAMES.length * Rules.OUTCOMES];
        }
        Rules.judge(flight, counts[i]);
    }

    /** Hands over the counts, keyed "rule" or "rule/carrier", and starts again from nothing. */
    void drain(BiConsumer<String, byte[]> out) {
        for (int rule = 0; rule < Rules.NAMES.length && carriers.length > 0; rule++) {
            byte[] all = null;
            for (int i = 0; i < carriers.length; i++) {
                ByteBuffer own = ByteBuffer.allocate(Rules.OUTCOMES * Long.BYTES);
                own.asLongBuffer().put(counts[i], rule * Rules.OUTCOMES, Rules.OUTCOMES);
                if (rule >= Rules.FIRST_BY_CARRIER) {
                    out.accept(Rules.NAMES[rule] + "/" + Flight.text(carriers[i]), own.array());
                } else {
                    all = all == null ? own.array() : sum(all, own.array());
                }
            }
            if (all != null) {
                out.accept(Rules.NAMES[rule], all);
            }
        }
        carriers = new long[0];
    }

    /** Counts travel as four big-endian longs: proved, refuted, unknown, out of scope. */
    static byte[] sum(byte[] a, byte[] b) {
        ByteBuffer left = ByteBuffer.wrap(a), right = ByteBuffer.wrap(b), sum = ByteBuffer.allocate(a.length);
        while (sum.hasRemaining()) {
            sum.putLong(left.getLong() + right.getLong());
        }
        return sum.array();
    }
}
