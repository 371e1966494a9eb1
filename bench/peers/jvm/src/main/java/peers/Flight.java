package peers;

import com.alibaba.fastjson2.util.Fnv;

/** The fields that the rules read, unboxed, in an object that is reused for every record. */
public final class Flight {
    static final int NO_NUMBER = Integer.MIN_VALUE;
    static final long NO_CODE = 0;

    public int month, depTime, depDelay, arrTime, arrDelay, airTime, distance;
    /** Codes are their ASCII bytes packed into a long, lowest first, so that no String is ever made. */
    public long carrier, origin, dest;
    public boolean hasTailnum;

    void clear() {
        month = depTime = depDelay = arrTime = arrDelay = airTime = distance = NO_NUMBER;
        carrier = origin = dest = NO_CODE;
        hasTailnum = false;
    }

    /** Fastjson's hash of up to eight ASCII characters is just that packing. */
    static long code(String text) {
        return Fnv.hashCode64(text);
    }

    static String text(long code) {
        StringBuilder text = new StringBuilder();
        for (; code != 0; code >>>= 8) {
            text.append((char) (code & 0xff));
        }
        return text.toString();
    }
}
