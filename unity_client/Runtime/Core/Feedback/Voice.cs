using System;

namespace Vrflow.Core
{
    /// <summary>
    /// The hiss of one emitter: white noise through a band-pass filter (docs/scenery.md). The main thread sets it,
    /// and the audio thread plays it.
    /// </summary>
    sealed class Voice
    {
        const float Q = 0.7f, EasingSeconds = 0.05f, Inaudible = 1e-4f, Lowest = 20;
        const int Block = 64;

        volatile float wantedGain, wantedCentre = 1000;
        float gain, centre = 1000, first, second;
        uint noise;

        public Voice(uint seed) => noise = 2463534242 + seed;

        public void Set(float gain, float centre) => (wantedGain, wantedCentre) = (gain, centre);

        public void Hush() => wantedGain = 0;

        /// <summary>Adds its sound to every channel of interleaved samples.</summary>
        public void Play(float[] samples, int channels, int rate)
        {
            float wanted = wantedGain, share = 1 - MathF.Exp(-1 / (EasingSeconds * rate));
            if (wanted < Inaudible && gain < Inaudible) return;
            for (int at = 0; at < samples.Length;)
            {
                // The filter moves once a block, since its terms cost more than a block of samples does.
                centre += Math.Min(Block * share, 1) * (Math.Clamp(wantedCentre, Lowest, 0.45f * rate) - centre);
                float turn = 2 * MathF.PI * centre / rate, width = MathF.Sin(turn) / (2 * Q);
                float pass = width / (1 + width), back = -2 * MathF.Cos(turn) / (1 + width), decay = 1 - 2 * pass;
                for (int end = Math.Min(samples.Length, at + Block * channels); at < end;)
                {
                    float input = pass * White(), output = input + first;
                    (first, second) = (second - back * output, -input - decay * output);
                    gain += share * (wanted - gain);
                    for (int channel = 0; channel < channels; channel++) samples[at++] += gain * output;
                }
            }
        }

        float White()
        {
            noise ^= noise << 13;
            noise ^= noise >> 17;
            noise ^= noise << 5;
            return (int)noise / 2147483648f;
        }
    }
}
