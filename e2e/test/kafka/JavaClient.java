import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.*;
import org.apache.kafka.common.resource.*;
import org.apache.kafka.common.serialization.*;

/** Kafka's own client. Each line of its input is a command in JSON, and is answered by a line. */
public class JavaClient {
  static final ObjectMapper JSON = new ObjectMapper();
  static final Map<String, Producer<byte[], byte[]>> producers = new HashMap<>();
  static String brokers;
  static Admin admin;

  public static void main(String[] args) throws Exception {
    brokers = args[0];
    admin = Admin.create(settings(JSON.createObjectNode()));
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      Map<String, Object> answer;
      try {
        answer = Collections.singletonMap("result", run(JSON.readTree(line)));
      } catch (Exception error) {
        answer = Map.of("error", error.toString());
      }
      System.out.println(JSON.writeValueAsString(answer));
    }
    Runtime.getRuntime().halt(0);
  }

  static Object run(JsonNode command) throws Exception {
    String topic = command.path("topic").asText();
    String group = command.path("group").asText();
    switch (command.get("do").asText()) {
      case "createTopic" -> {
        var created = new NewTopic(topic, command.get("partitions").asInt(), (short) command.get("replicas").asInt());
        admin.createTopics(List.of(created.configs(texts(command.path("settings"))))).all().get();
        awaitLeaders(topic, created.numPartitions());
      }
      case "addPartitions" -> {
        int count = command.get("partitions").asInt();
        admin.createPartitions(Map.of(topic, NewPartitions.increaseTo(count))).all().get();
        awaitLeaders(topic, count);
      }
      case "deleteTopic" -> admin.deleteTopics(List.of(topic)).all().get();
      case "deleteRecords" -> {
        var before = RecordsToDelete.beforeOffset(command.get("offset").asLong());
        admin.deleteRecords(Map.of(new TopicPartition(topic, command.get("partition").asInt()), before)).all().get();
      }
      case "allowOnly" -> {
        var entry = new AccessControlEntry("User:" + command.get("user").asText(), "*", AclOperation.ALL, AclPermissionType.ALLOW);
        admin.createAcls(List.of(new AclBinding(new ResourcePattern(ResourceType.TOPIC, topic, PatternType.LITERAL), entry))).all().get();
      }
      case "leaders" -> {
        return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions().stream()
            .map(partition -> partition.leader() == null ? -1 : partition.leader().id()).toList();
      }
      case "groupOffsets" -> {
        var offsets = new TreeMap<String, Long>();
        admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get()
            .forEach((partition, offset) -> offsets.put(partition.toString(), offset.offset()));
        return offsets;
      }
      case "setGroupOffset" -> {
        var partition = new TopicPartition(topic, command.get("partition").asInt());
        admin.alterConsumerGroupOffsets(group, Map.of(partition, new OffsetAndMetadata(command.get("offset").asLong()))).all().get();
      }
      case "produce" -> produce(topic, command);
      case "begin" -> producer(command).beginTransaction();
      case "commit" -> producer(command).commitTransaction();
      case "abort" -> producer(command).abortTransaction();
      case "consume" -> {
        return consume(topic, command);
      }
      case "md5OfLines" -> {
        var digest = java.security.MessageDigest.getInstance("MD5");
        each(topic, command, record -> {
          digest.update(record.value());
          digest.update((byte) '\n');
        });
        return HexFormat.of().formatHex(digest.digest());
      }
      default -> throw new IllegalArgumentException(command.get("do").asText());
    }
    return null;
  }

  static Map<String, String> texts(JsonNode object) {
    var texts = new HashMap<String, String>();
    object.properties().forEach(entry -> texts.put(entry.getKey(), entry.getValue().asText()));
    return texts;
  }

  static Map<String, Object> settings(JsonNode command) {
    var settings = new HashMap<String, Object>(Map.of("bootstrap.servers", brokers, "enable.metrics.push", false, "retry.backoff.ms", 10));
    settings.putAll(texts(command.path("settings")));
    return settings;
  }

  static void awaitLeaders(String topic, int count) throws Exception {
    var asked = new HashMap<TopicPartition, OffsetSpec>();
    for (int index = 0; index < count; index++) asked.put(new TopicPartition(topic, index), OffsetSpec.latest());
    for (int tries = 1; ; tries++) {
      try {
        admin.listOffsets(asked).all().get();
        return;
      } catch (Exception error) {
        if (tries == 500) throw error;
        Thread.sleep(20);
      }
    }
  }

  /** A producer with a transactional id lasts from command to command. */
  static Producer<byte[], byte[]> producer(JsonNode command) {
    String id = command.path("settings").path("transactional.id").textValue();
    if (producers.containsKey(id)) return producers.get(id);
    var producer = new KafkaProducer<>(settings(command), new ByteArraySerializer(), new ByteArraySerializer());
    if (id == null) return producer;
    producer.initTransactions();
    producers.put(id, producer);
    return producer;
  }

  static byte[] bytes(JsonNode text) {
    if (text.isObject()) return Base64.getDecoder().decode(text.get("base64").asText());
    return text.isTextual() ? text.asText().getBytes(StandardCharsets.UTF_8) : null;
  }

  static void produce(String topic, JsonNode command) throws Exception {
    var producer = producer(command);
    var failure = new AtomicReference<Exception>();
    Callback onAnswer = (metadata, error) -> failure.compareAndSet(null, error);
    for (JsonNode record : command.path("records")) {
      Integer partition = record.has("partition") ? record.get("partition").asInt() : null;
      Long time = record.has("time") ? record.get("time").asLong() : null;
      var outgoing = new ProducerRecord<>(topic, partition, time, bytes(record.path("key")), bytes(record.path("value")));
      texts(record.path("headers")).forEach((name, value) -> outgoing.headers().add(name, value.getBytes(StandardCharsets.UTF_8)));
      producer.send(outgoing, onAnswer);
    }
    JsonNode numbered = command.path("numbered");
    int partitions = producer.partitionsFor(topic).size();
    for (int number = numbered.path("from").asInt(); number < numbered.path("to").asInt(); number++) {
      byte[] value = numbered.get("template").asText().replace("#", String.valueOf(number)).getBytes(StandardCharsets.UTF_8);
      producer.send(new ProducerRecord<>(topic, number % partitions, null, value), onAnswer);
    }
    producer.flush();
    if (!producers.containsValue(producer)) producer.close();
    if (failure.get() != null) throw failure.get();
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
  }

  static String value(byte[] bytes, JsonNode command) {
    return command.path("asHex").asBoolean() ? HexFormat.of().formatHex(bytes) : text(bytes);
  }

  static void each(String topic, JsonNode command, java.util.function.Consumer<ConsumerRecord<byte[], byte[]>> use) {
    try (var consumer = new KafkaConsumer<>(settings(command), new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      var partitions = consumer.partitionsFor(topic).stream().map(info -> new TopicPartition(topic, info.partition())).toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        consumer.poll(Duration.ofMillis(20)).forEach(use);
      }
    }
  }

  static List<Object> consume(String topic, JsonNode command) {
    var records = new ArrayList<Object>();
    each(topic, command, record -> {
      var headers = new TreeMap<String, String>();
      record.headers().forEach(header -> headers.put(header.key(), text(header.value())));
      records.add(Arrays.asList(record.partition(), record.offset(), record.timestamp(), text(record.key()), value(record.value(), command), headers));
    });
    return records;
  }
}
