package peers;

import static peers.Row.code;

import com.alibaba.fastjson2.JSONFactory;
import com.alibaba.fastjson2.JSONReader;
import java.io.IOException;
import java.time.OffsetDateTime;

/** A streaming read that takes keys in any order, and makes Strings only of the long texts that a rule reads. */
final class OrderJsonReader implements Reader {
    private static final long ORDER_ID = code("order_id"), CREATED_AT = code("created_at"), SHIPPED_AT = code("shipped_at"),
        STATUS = code("status"), CHANNEL = code("channel"), COUNTRY = code("country"), CURRENCY = code("currency"),
        CUSTOMER = code("customer"), ID = code("id"), EMAIL = code("email"), ITEMS = code("items"), SKU = code("sku"), QTY = code("qty"),
        PRICE = code("price"), SUBTOTAL = code("subtotal"), TAX = code("tax"), SHIPPING = code("shipping"), TOTAL = code("total"),
        COUPON = code("coupon"), TRACKING_ID = code("tracking_id"), NOTE = code("note"), AFTER = code("after"), OP = code("op"),
        CREATE = code("c"), UPDATE = code("u"), SNAPSHOT = code("r");

    private final JSONReader.Context context = JSONFactory.createReadContext();
    private final Order into = new Order();
    private final boolean changeEvents;

    OrderJsonReader(boolean changeEvents) {
        this.changeEvents = changeEvents;
    }

    @Override
    public Row read(byte[] value) throws IOException {
        into.clear();
        try (JSONReader in = JSONReader.of(value, context)) {
            if (changeEvents) {
                event(in);
            } else {
                order(in);
            }
        }
        return into;
    }

    private void event(JSONReader in) throws IOException {
        long op = 0;
        in.nextIfObjectStart();
        while (!in.nextIfObjectEnd()) {
            long key = in.readFieldNameHashCode();
            if (in.nextIfNull()) continue;
            if (key == AFTER) order(in);
            else if (key == OP) op = in.readValueHashCode();
            else in.skipValue();
        }
        if (op != CREATE && op != UPDATE && op != SNAPSHOT) {
            throw new IOException("the workload has only new rows");
        }
    }

    private void order(JSONReader in) {
        in.nextIfObjectStart();
        while (!in.nextIfObjectEnd()) {
            long key = in.readFieldNameHashCode();
            if (in.nextIfNull()) continue;
            if (key == ORDER_ID) into.idMatches = Logic.truth(Order.UUID.run(in.readString()));
            else if (key == CREATED_AT) into.createdAt = millis(in.readOffsetDateTime());
            else if (key == SHIPPED_AT) into.shippedAt = millis(in.readOffsetDateTime());
            else if (key == STATUS) into.status = in.readValueHashCode();
            else if (key == CHANNEL) into.channel = in.readValueHashCode();
            else if (key == COUNTRY) into.country = in.readValueHashCode();
            else if (key == CURRENCY) into.currency = in.readValueHashCode();
            else if (key == CUSTOMER) customer(in);
            else if (key == ITEMS) items(in);
            else if (key == SUBTOTAL) into.subtotal = Order.cents(in.readDoubleValue());
            else if (key == TAX) into.tax = Order.cents(in.readDoubleValue());
            else if (key == SHIPPING) into.shipping = Order.cents(in.readDoubleValue());
            else if (key == TOTAL) into.total = Order.cents(in.readDoubleValue());
            else if (key == NOTE) {
                String note = in.readString();
                into.noteLength = note.codePointCount(0, note.length());
            } else {
                into.hasCoupon |= key == COUPON;
                into.hasTrackingId |= key == TRACKING_ID;
                in.skipValue();
            }
        }
        in.nextIfComma();
    }

    private void customer(JSONReader in) {
        in.nextIfObjectStart();
        while (!in.nextIfObjectEnd()) {
            long key = in.readFieldNameHashCode();
            if (in.nextIfNull()) continue;
            if (key == ID) into.customerId = in.readInt64Value();
            else if (key == EMAIL) into.emailMatches = Logic.truth(Order.EMAIL.run(in.readString()));
            else in.skipValue();
        }
        in.nextIfComma();
    }

    private void items(JSONReader in) {
        in.nextIfArrayStart();
        while (!in.nextIfArrayEnd()) {
            long sku = 0, price = 0;
            int qty = 0;
            in.nextIfObjectStart();
            while (!in.nextIfObjectEnd()) {
                long key = in.readFieldNameHashCode();
                if (key == SKU) sku = in.readValueHashCode();
                else if (key == QTY) qty = in.readInt32Value();
                else if (key == PRICE) price = Order.cents(in.readDoubleValue());
                else in.skipValue();
            }
            in.nextIfComma();
            into.addItem(sku, qty, price);
        }
        in.nextIfComma();
    }

    private static long millis(OffsetDateTime time) {
        return time.toEpochSecond() * 1000 + time.getNano() / 1_000_000;
    }
}
