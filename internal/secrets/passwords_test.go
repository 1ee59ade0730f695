package secrets

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestPasswordsAreFoundInUntrackedFilesOfAnyName(t *testing.T) {
	generated := token("", 14)
	for _, test := range [][3]string{
		{"env.sh", "export DB_PASSWORD=§\r\nexport PORT=80\r\n", canary},
		{".env.js", "module.exports={password:'§'}", canary},
		{"secrets.py", "PASSWORD = '§'", canary},
		{"wp-config.php", "<?php define( 'DB_PASSWORD', '§' );", canary},
		{"config/application.yml", "DB_PASSWORD: §\n", canary},
		{"appsettings.Development.json", `{"ConnectionStrings":{"Main":"Server=db;Password=§"}}`, canary},
		{"shop/local_settings.py", "DB = 'postgres://shop:§@db/shop'", canary},
		{"shop/settings.py", "SECRET_KEY = '§'", "k3$j(4h%5k#2j3h4!5kj2h34k5jh"},
		{"Web.config", `<add key="SmtpPassword" value="§" />`, canary},
		{"server.xml", "<password>§</password>", "Summer2024"},
		{"deploy.sh", "PGPASSWORD=§ psql", "Summer2024"},
		{"report.py", "connect('mysql://shop:§@db.shop.org/shop')", canary},
		{".mcp.json", `{"mcpServers":{"a":{"env":{"API_KEY":"§"}}}}`, generated},
		{"Program.cs", `Open("Server=db;Password=§;")`, generated},
		{"client.ts", `const apiKey: string = "§"`, generated},
		{"test_db.py", `os.environ["DB_PASSWORD"] = "§"`, generated},
		{"charts/shop/templates/secret.yaml", "data:\n  token: §\n", generated},
	} {
		filter, content := newFilter(t, Options{}), strings.ReplaceAll(test[1], "§", test[2])
		held := filter.Holds([]byte(content))
		if got, want := standIn(t, filter, test[0], content), strings.ReplaceAll(test[1], "§", filter.key.fake(test[2])); got != want || !held {
			t.Errorf("%s (held: %v): got %q, want %q", test[0], held, got, want)
		}
		if _, secret := filter.File(test[0], []byte(content), true); secret {
			t.Errorf("%s is secret though tracked", test[0])
		}
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(content))
		if !newFilter(t, Options{}).Holds(wide) {
			t.Errorf("%s is missed in UTF-16", test[0])
		}
	}
}

func TestNewSourceStaysOrdinary(t *testing.T) {
	for _, test := range [][2]string{
		{"test_login.py", `password = "test"; other_password = "Str0ngP@ssw0rd!"; wrong_password = "hunter22"`},
		{"spec/config/login_spec.rb", `password: "swordfish", url: "postgres://shop:swordfish@localhost/shop"`},
		{"sessions_controller.rb", "password = params[:password]\ntoken = base64UrlSha256Of2\n"},
		{"config/settings.py", "PASSWORD = os.environ['DB_PASSWORD']\nSECRET_KEY = 'change-me'\nDB = f'postgres://{user}:{password}@db'\nFIELDS = ['password', 'surname']"},
		{"config/app.yml", "password: ${DB_PASSWORD}\nroot_password: postgres\nexistingSecret: shop-db\nsmtp_password: <%= ENV['A'] %>\nreset_password: /users/reset\n"},
		{"config.go", "Password: settings.Database\nPassword string `json:\"password\"`"},
		{"package-lock.json", `{"@inquirer/password": "^4.0.1-beta2", "key": "` + token("", 20) + `"}`},
		{"App.config", `<assemblyIdentity publicKeyToken="b77a5c561934e089" />`},
		{"README.md", "DATABASE_URL=postgres://user:password@db.shop.org/shop\nAPI_KEY=your-key-here-1a2b3c"},
		{"config/locales/de.yml", "password: Kennwort\n"},
		{"locales/en/auth.json", `{"title": "Sign in to continue", "password": "Keyword"}`},
		{"locales/pt-BR/api_key.json", `{"title": "Chave da API"}`},
		{"infra/secrets.tf", "resource \"a\" \"b\" {\n  password = var.db_password\n}\n"},
		{"charts/app/templates/secret.yaml", "data:\n  password: {{ .Values.password | b64enc }}\n"},
		{"app/views/secrets/index.html.erb", "<h1>All secrets</h1>\n"},
		{"credentials.html.erb", "<h1>Your credentials</h1>\n"},
		{"credentials.dart", "class Credentials {}\n"},
		{"credentials.scss", ".password { color: red }\n"},
		{"secret.proto", "message Secret { string password = 1; }\n"},
		{"scripts/secrets.sh", "PASSWORD=$(openssl rand -hex 16)\nexport DB_PASSWORD=\"$PASSWORD\"\n"},
	} {
		filter := newFilter(t, Options{})
		if got, secret := filter.File(test[0], []byte(test[1]), false); secret || filter.Suspect(test[0]) {
			t.Errorf("%s became %q", test[0], got)
		}
	}
	for _, path := range []string{"auth.json", "lang/php/auth.json", "k8s/secret.yaml", "secrets/db.prod", "locales/.env", ".env.sh"} {
		if !newFilter(t, Options{}).Suspect(path) {
			t.Errorf("%s is not suspect", path)
		}
	}
}

func TestGuessesInAScriptGetNoFakes(t *testing.T) {
	filter := newFilter(t, Options{})
	fake := filter.Value("PASSWORD", canary)
	var guesses strings.Builder
	for i := range 8000 {
		fmt.Fprintf(&guesses, "PASSWORD=guess%05d\n", i)
	}
	if got := standIn(t, filter, "env.sh", guesses.String()+"PASSWORD="+canary); strings.Contains(got, fake) || strings.Contains(got, canary) {
		t.Error("a guess was answered")
	}
}

func TestSettingsThatOnlyReadVariablesAreNeededButNotSecret(t *testing.T) {
	_, secret := newFilter(t, Options{}).File("config/database.yml", []byte("test:\n  password: <%= ENV['DB_PASSWORD'] %>\n"), false)
	if secret || !Needed("config/database.yml") || Needed(".npmrc") {
		t.Errorf("secret: %v", secret)
	}
}

func TestRailsGetsNoKeyInPlaceOfAWrongOne(t *testing.T) {
	filter, key := newFilter(t, Options{}), strings.Repeat("9f3a", 8)
	if got := standIn(t, filter, ".env", "RAILS_MASTER_KEY="+key); got != "RAILS_MASTER_KEY=\n" || !slices.Contains(filter.Known(), key) {
		t.Errorf("got %q, and knows %q", got, filter.Known())
	}
	for _, value := range []string{key, filter.Value("OTHER_KEY", key)} {
		if got := filter.Value(railsKey, value); got != "" {
			t.Errorf("got %q", got)
		}
	}
	if got := newFilter(t, Options{Pass: []string{railsKey}}).Value(railsKey, key); got != key {
		t.Errorf("passed, it is %q", got)
	}
	for path, want := range map[string]bool{
		"config/master.key": true, "api/config/credentials/test.key": true, "config/tls.key": false, "config/credentials/test.yml.enc": false,
	} {
		if Omitted(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
}
