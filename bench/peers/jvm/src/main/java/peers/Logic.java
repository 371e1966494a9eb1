package peers;

import static peers.Row.NO_CODE;
import static peers.Row.NO_NUMBER;

/** Three-valued logic. With false below unknown below true, "and" is min and "or" is max. */
final class Logic {
    static final int PROVED = 0, REFUTED = 1, UNKNOWN = 2, OUT_OF_SCOPE = 3, OUTCOMES = 4;
    static final int F = 0, U = 1, T = 2;

    /** Indexed by 3 * when + expect. */
    private static final int[] OUTCOME = {
        OUT_OF_SCOPE, OUT_OF_SCOPE, OUT_OF_SCOPE, UNKNOWN, UNKNOWN, UNKNOWN, REFUTED, UNKNOWN, PROVED,
    };

    private Logic() {}

    static void count(long[] counts, int rule, int when, int expect) {
        counts[rule * OUTCOMES + OUTCOME[3 * when + expect]]++;
    }

    static int truth(boolean condition) {
        return condition ? T : F;
    }

    static int atMost(int value, long limit) {
        return value == NO_NUMBER ? U : truth(value <= limit);
    }

    static int between(int value, int low, int high) {
        return value == NO_NUMBER ? U : truth(value >= low & value <= high);
    }

    static int is(long code, long wanted) {
        return code == NO_CODE ? U : truth(code == wanted);
    }

    static int oneOf(long code, long a, long b, long c) {
        return code == NO_CODE ? U : truth(code == a | code == b | code == c);
    }
}
