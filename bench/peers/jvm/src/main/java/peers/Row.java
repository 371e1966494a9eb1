package peers;

import com.alibaba.fastjson2.util.Fnv;

/** The fields of a record that the rules read, unboxed. A JVM loads only one kind, so these calls are inlined. */
public abstract class Row {
    static final int NO_NUMBER = Integer.MIN_VALUE;
    static final long NO_CODE = 0;

    /** The code by which the last rules are grouped. */
    abstract long group();

    /** Adds one to an outcome of each rule. */
    abstract void judge(long[] counts);

    /** A code stands for a text, so that no String is made. It is fastjson's hash, which packs up to eight ASCII bytes into a long. */
    static long code(String text) {
        return Fnv.hashCode64(text);
    }

    static long code(byte[] ascii, int from, int length) {
        long code = 0;
        if (length <= Long.BYTES) {
            for (int i = 0; i < length; i++) {
                code |= (ascii[from + i] & 0xffL) << (8 * i);
            }
            return code;
        }
        code = Fnv.MAGIC_HASH_CODE;
        for (int i = 0; i < length; i++) {
            code = (code ^ ascii[from + i]) * Fnv.MAGIC_PRIME;
        }
        return code;
    }

    static String text(long code) {
        StringBuilder text = new StringBuilder();
        for (; code != 0; code >>>= 8) {
            text.append((char) (code & 0xff));
        }
        return text.toString();
    }
}
