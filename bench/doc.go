// Command bench measures pacstream beside its peers and prints the figures of docs/performance.md.
//
// It runs on Linux, from its own folder. It builds pacstream from the checkout, sets up the peers, starts Apache Kafka on
// loopback and loads the data. That takes Go, a JDK (17 or later), Maven, Python 3, 6 GB of memory and 16 GB of temporary disk.
// The peers come from Maven Central and PyPI, and are kept in the user's cache folder. With -quick it needs only Go.
// To add a row, write its function in a row_NAME.go and list it in main.go.
//
// # The peers
//
// Kafka Streams and Flink run the rules as plain Java on unboxed fields, with table-driven automata for patterns. They read
// Avro and Protobuf with projections written for the one schema, and JSON with fastjson2's streaming reader. They count
// locally, shuffle only the counts, once a commit, and keep state on the heap. Flink runs in a single JVM. Each has one
// processing thread and the serial collector, since the race is for CPU time.
//
// A JVM runs the whole job once before it is timed. A timed run begins at its first record, and any time in the JIT
// compiler's threads is subtracted. Memory is the peak of the first job alone. PEER_JAVA_OPTIONS adds to the JVM's options, or
// overrides them: -Dthreads, -Dpoll and -Dfetch set the threads, the records in a poll and the bytes in a fetch.
//
// Across records, both shuffle 32 bytes for each order and payment, and keep one entry for each id, for all three rules, in
// the engine's own state on the heap. They keep deadlines by the second, and not in timers. Kafka Streams packs what it
// repartitions into large messages. Flink checkpoints once a minute, since it writes all its state each time. Each run has
// a new JVM, with huge pages that are touched beforehand, and a million orders to warm up on. row_across.go gives the heaps.
//
// DuckDB makes one scan with declared column types, on all cores, and only the query is timed.
//
// The SAT solvers are incremental, and are asked only when neither three-valued logic nor a model already found for the
// record can tell. Only the solving calls of CaDiCaL and Z3 are timed.
package main
