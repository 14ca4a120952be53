export const OF_KERBEROS = {
  'Kerberos: the account that signs in, such as etl@EXAMPLE.COM.': 'Kerberos：用于登录的账号，例如 etl@EXAMPLE.COM。',
  "Kerberos: the account's keytab. In a job file or the API, it is written in base64.":
    'Kerberos：该账号的 keytab。在作业文件或 API 中以 base64 填写。',
  'Kerberos, in a job file only: the path of the keytab, in place of `keytab`.':
    'Kerberos，仅限作业文件：keytab 的路径，可代替 `keytab`。',
  'Kerberos, in a job file only: the krb5.conf to use.': 'Kerberos，仅限作业文件：要使用的 krb5.conf。',
  "Kerberos: the server's own principal, as in a JDBC URL. Giving it sets `auth` to `kerberos`.":
    'Kerberos：服务端自身的 principal，写法同 JDBC URL。填写后 `auth` 即为 `kerberos`。',
};
