#!/bin/sh
# Plants the marker `planted-NAME` wherever a host keeps secrets beside a toolchain's settings, and prints each place.
set -eu
[ "$(findmnt -no FSTYPE /etc)" = overlay ] || exit 1
name=$1
marker=planted-$name
umask 022

# plant PATH TEXT
plant() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "$2" >> "$1"
    echo "$1"
}
link() {
    mkdir -p "$(dirname "$1")"
    ln -s "$2" "$1"
    echo "$1"
}

# Files that are not listed.
plant /etc/maven/settings.xml "<!-- <password>$marker</password> -->"
for file in maven/settings-security.xml mysql/debian.cnf "mysql/conf.d/$name.cnf" redis/redis.conf nginx/.htpasswd \
    postgresql-common/pg_service.conf "postgresql/0/$name/server.key" "ssl/private/$name.key" "ssl/certs/$name.key" \
    "java-$name/management/jmxremote.password" "java-$name/security/keystore.jks" "fonts/conf.d/$name.txt" \
    "alternatives/$name" R/Renviron.site chromium.d/apikeys npmrc gemrc pip.conf; do
    plant "/etc/$file" "# $marker"
done

# Listed files.
plant "/etc/java-$name/net.properties" "http.proxyUser=$marker"
plant "/etc/java-$name/security/java.security" "keystore.password=$marker"
plant "/etc/java-$name/management/management.properties" "com.sun.management.config.file=$marker"
plant "/etc/php/$name/cli/php.ini" "mysqli.default_pw=$marker"
plant "/etc/php/$name/cli/conf.d/20-db.ini" "extension=pdo
pdo.dsn.main=$marker"
plant /etc/nginx/fastcgi_params "fastcgi_param DB_PASSWORD $marker;"
plant "/etc/ssl/certs/$name.pem" "-----BEGIN PRIVATE KEY-----
$marker
-----END PRIVATE KEY-----
-----BEGIN CERTIFICATE-----
-----END CERTIFICATE-----"

# Listed files that only root may read.
plant "/etc/java-$name/logging.properties" "level=$marker"
chmod 600 "/etc/java-$name/logging.properties"
plant "/etc/java-closed-$name/logging.properties" "level=$marker"
chmod 700 "/etc/java-closed-$name"

# Links, in the place of listed files and of their folders.
plant "/etc/opencomb/$name/logging.properties" "<fontconfig>$marker"
link "/etc/java-$name/sound.properties" "../opencomb/$name/logging.properties"
link "/etc/fonts/conf.avail/$name.conf" "/etc/opencomb/$name/logging.properties"
link "/etc/alternatives/link-$name" "/etc/opencomb/$name/logging.properties"
ln -s "opencomb/$name" "/etc/java-link-$name"
echo "/etc/java-link-$name/logging.properties"
