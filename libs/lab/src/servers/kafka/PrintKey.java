import java.io.File;
import java.security.KeyStore;
import java.util.Base64;

/** Prints a key store's private key as PEM, which keytool cannot. Arguments: the store, its password, the alias. */
public class PrintKey {
  public static void main(String[] args) throws Exception {
    char[] password = args[1].toCharArray();
    byte[] key = KeyStore.getInstance(new File(args[0]), password).getKey(args[2], password).getEncoded();
    String text = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(key);
    System.out.println("-----BEGIN PRIVATE KEY-----\n" + text + "\n-----END PRIVATE KEY-----");
  }
}
