using System;
using System.Linq;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>What the user hears and feels of a scene's emitters (docs/scenery.md).</summary>
    public sealed class Feedback
    {
        const int MostVoices = 8;
        const float HalfAsLoudAt = 3, LowestCentre = 600, CentrePerSpeed = 120;

        readonly Voice[] voices = Enumerable.Range(0, MostVoices).Select(seed => new Voice((uint)seed)).ToArray();

        /// <summary>The app's choice. `Muted` is the user's.</summary>
        public bool Audible { get; set; } = true;

        public bool Muted { get; set; }

        /// <summary>How hard the controller that holds the tool should vibrate, from 0 to 1.</summary>
        public float Rumble { get; private set; }

        /// <summary>
        /// For the audio thread. It adds the sound to interleaved samples, of which `rate` a second play.
        /// </summary>
        public void Play(float[] samples, int channels, int rate)
        {
            foreach (Voice voice in voices) voice.Play(samples, channels, rate);
        }

        internal void Update(Client client, Grip grip, Vector3 head)
        {
            int used = 0;
            Rumble = 0;
            if (client.State == LinkState.Live)
                foreach (Layer layer in client.Scene.Layers)
                    if (layer is EmitterLayer emitter && used < MostVoices)
                        Listen(emitter, voices[used++], client.Welcome.Client, grip, head);
            while (used < MostVoices) voices[used++].Hush();
        }

        void Listen(EmitterLayer layer, Voice voice, string client, Grip grip, Vector3 head)
        {
            float loudest = 0, speed = 0;
            foreach (Source source in layer.Hidden ? Array.Empty<Source>() : layer.Sources)
            {
                if (source.Client == client) Rumble = Math.Max(Rumble, (float)source.Rumble);
                Outlet outlet = layer.OutletOf(source, client, grip);
                float distance = Vector3.Distance(head, outlet.Position);
                float loudness = (float)source.Sound * outlet.Trigger / (1 + distance / HalfAsLoudAt);
                if (loudness > loudest && float.IsFinite(source.Speed)) (loudest, speed) = (loudness, source.Speed);
            }
            if (loudest == 0 || Muted || !Audible) voice.Hush();
            else voice.Set(Math.Min(loudest, 1) / 2, LowestCentre + CentrePerSpeed * speed);
        }
    }
}
