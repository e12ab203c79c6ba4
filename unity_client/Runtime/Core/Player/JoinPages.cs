using System;
using System.Linq;

namespace Vrflow.Core
{
    /// <summary>The menu's pages about the link: joining a server, and confirming its certificate.</summary>
    sealed class JoinPages
    {
        const float Width = 0.7f;
        const int ServersInARow = 2;
        static readonly string[] Keys = { "1234567890", "qwertyuiop", "asdfghjkl-", "zxcvbnm.:/" };
        static readonly string[] Labels = { "Address", "Join code", "Your name", "PIN, if you have one" };

        readonly Client client;
        readonly Login login;
        readonly Action submitted;
        ClientOptions source;
        Entry[] entries;
        int chosen, firstServer;
        bool capitals;

        public JoinPages(Client client, Login login, Action submitted) =>
            (this.client, this.login, this.submitted) = (client, login, submitted);

        /// <summary>
        /// Whether a trainee was given a number after their name, and so may have meant to give a PIN.
        /// </summary>
        public bool HasNamesake =>
            client.Welcome is Welcome welcome && welcome.Role == "trainee" && login.Options.Pin == ""
            && login.Options.Name != ""
            && welcome.Name.StartsWith(login.Options.Name.Trim() + " (", StringComparison.Ordinal);

        /// <summary>A trainee's name and PIN, or "".</summary>
        public string Badge =>
            client.Welcome?.Pin is string pin && pin != "" ? $"{client.Welcome.Name}, PIN {pin}" : "";

        /// <summary>True if the list of servers has changed.</summary>
        public bool LookForServers() => login.Finder?.Poll() == true;

        /// <summary>Forgets what was typed before, since the headset may be in other hands.</summary>
        public void Open() => source = null;

        public Form Trust()
        {
            var form = new Form("Confirm the server", Width);
            form.Say(client.Message, Palette.Warning);
            form.Add(new Widget(client.CheckCode) { Lit = true });
            form.Add(new Widget("No", client.Disconnect), new Widget("Yes, it matches", client.Trust));
            return form;
        }

        /// <summary>`back` is null where there is no page to go back to.</summary>
        public Form Join(Action back)
        {
            if (source != login.Options)
            {
                ClientOptions tidy = (source = login.Options).Tidy();
                // The instructor's code does not go with the headset.
                string code = client.Welcome?.Role == "instructor" ? "" : tidy.Code;
                entries = new[]
                {
                    new Entry(tidy.Address), new Entry(code, hidden: true), new Entry(tidy.Name), new Entry(),
                };
            }
            var form = new Form("Join a server", Width);
            if (login.Finder != null) form.Add(Servers());
            foreach (int i in Enumerable.Range(0, entries.Length))
                form.Add(new Widget(Labels[i], () => chosen = i)
                {
                    Lit = i == chosen, Value = entries[i].Shown + (i == chosen ? "|" : ""),
                });
            foreach (string row in Keys) form.Add(Entry.Keys(capitals ? row.ToUpperInvariant() : row, Type));
            form.Add(
                new Widget("Shift", () => capitals = !capitals) { Lit = capitals },
                new Widget("Space", () => Type(" ")) { Weight = 2 },
                new Widget("Erase", entries[chosen].Erase), new Widget("Clear", entries[chosen].Clear));
            var connect = new Widget("Connect", () => Submit("")) { Lit = true, Weight = 3 };
            if (back == null) form.Add(connect);
            else if (Badge == "") form.Add(new Widget("Back", back), connect);
            else
                form.Add(new Widget("Back", back),
                    new Widget("Correct my name", () => Submit(client.Welcome?.Resume ?? "")) { Weight = 2 }, connect);
            // The same height for any message keeps the keys still under the pointer.
            form.Say(client.Message == "" ? Advice : client.Message, Palette.Warning, 4);
            return form;
        }

        string Advice =>
            HasNamesake ? "Someone in this class has that name too. If that is you, type your PIN and Connect."
            : Badge == "" ? "" : $"This is {Badge}. Connect joins as someone new, or as the owner of a PIN.";

        Widget[] Servers()
        {
            int count = login.Finder.Servers.Count;
            if (count == 0) return new[] { new Widget("Looking for servers…") };
            if (firstServer >= count) firstServer = 0;
            var row = login.Finder.Servers.Select((server, i) =>
                new Widget($"{i + 1}. {server.Title}", () => Choose(server))
                {
                    Value = server.Machine, Lit = server.Address == entries[0].Text, Weight = 4,
                }).Skip(firstServer).Take(ServersInARow);
            if (count > ServersInARow) row = row.Append(new Widget("More", () => firstServer += ServersInARow));
            return row.ToArray();
        }

        /// <summary>Anyone can claim to be a server, so another's code is not sent to it.</summary>
        void Choose(FoundServer server)
        {
            if (server.Address != entries[0].Text) (entries[0], entries[1]) = (new Entry(server.Address), new Entry());
            chosen = entries[1].Text == "" ? 1 : 2;
        }

        void Type(string key)
        {
            entries[chosen].Type(key);
            capitals = false;
        }

        void Submit(string resume)
        {
            login.Submit(entries[0].Text, entries[1].Text, entries[2].Text, entries[3].Text, resume);
            submitted();
        }
    }
}
