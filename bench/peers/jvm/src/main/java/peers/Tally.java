package peers;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.BiConsumer;

/** Local pre-aggregation: the counts since the last commit, by group. */
final class Tally {
    private final Workload workload;
    private long[] groups = {};
    private long[][] counts = {};

    Tally(Workload workload) {
        this.workload = workload;
    }

    void add(Row row) {
        long group = row.group();
        // With a handful of groups a scan beats a hash map of boxed keys.
        int i = 0;
        while (i < groups.length && groups[i] != group) {
            i++;
        }
        if (i == groups.length) {
            Job.announceFirstRecord();
            groups = Arrays.copyOf(groups, i + 1);
            counts = Arrays.copyOf(counts, i + 1);
            groups[i] = group;
            counts[i] = new long[workload.rules.length * Logic.OUTCOMES];
        }
        row.judge(counts[i]);
    }

    /** Hands over the counts, keyed "rule" or "rule/group", and starts again from nothing. */
    void drain(BiConsumer<String, byte[]> out) {
        for (int rule = 0; rule < workload.rules.length && groups.length > 0; rule++) {
            byte[] all = null;
            for (int i = 0; i < groups.length; i++) {
                ByteBuffer own = ByteBuffer.allocate(Logic.OUTCOMES * Long.BYTES);
                own.asLongBuffer().put(counts[i], rule * Logic.OUTCOMES, Logic.OUTCOMES);
                if (rule >= workload.firstGrouped) {
                    out.accept(workload.rules[rule] + "/" + Row.text(groups[i]), own.array());
                } else {
                    all = all == null ? own.array() : sum(all, own.array());
                }
            }
            if (all != null) {
                out.accept(workload.rules[rule], all);
            }
        }
        groups = new long[0];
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
